/* Profiles for people and for programs. */
#pragma once
#include "profile/profiling.h"
#include <stdio.h>

/* Shows nothing for one that failed. */
void profile_show(FILE *to, const Profiled *profiled);

/* Prints an array of Profiled as one object. */
void profiles_show_json(const GPtrArray *all);
