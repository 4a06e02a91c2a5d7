/* Giving and taking the roles of a person or a token in several projects at once. */
#pragma once
#include "api/request.h"

/* Locks the projects in which the holder has a role, and then the server's own rows, as a project's routes do. */
void holder_lock(Db *db, HolderKind kind, int64_t holder);

/* Enters each of the holder's roles in the log of its project: as given, or as about to be taken. */
void holder_log_roles(const Request *request, HolderKind kind, int64_t holder, bool are_given);
