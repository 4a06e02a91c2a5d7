/* The actions of `tailmark admin` that read or write a file, named by their one argument; "-" is a standard stream. */
#pragma once
#include "cli/actions.h"

bool admin_backup(const Invocation *invocation, GError **error);
bool admin_export(const Invocation *invocation, GError **error);
bool admin_import(const Invocation *invocation, GError **error);
