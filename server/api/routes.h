/* The route table. Each resource's file holds its own rows, as a group that ends with {0}. */
#pragma once
#include "api/request.h"

/* Ends with NULL. */
extern const Route *const route_groups[];

/* Finds the route for a method and an undecoded path, and fills in the request's route, project name, id and rest. */
bool route_match(Request *request, const char *method, const char *path, GError **error);
