/* The flags of the one command that runs, as main keeps them. Commands use cli/command.h. */
#pragma once
#include "cli/command.h"

/* Before the command runs, and after. The second frees the flags' values. */
void flags_begin(GOptionContext *options);
void flags_end(void);

/* Whether command_parse gave this error only because --help was asked for. */
bool flags_ask_for_help(const GError *error);
void flags_print_help(const Command *command, GOptionContext *options);

/* Says so in a message about a flag whose value came from tailmark.ini. */
void flags_name_source(GError **error);
