/* Puts what a file says about its run, such as the commit and the machine, in Tailmark's terms. */
#pragma once
#include "import/reader/reader.h"

/* Sets the hardware class and the host. Any text may be NULL or empty, and `cores` NAN. */
void facts_machine(Run *run, const char *cpu, const char *arch, double cores, const char *host);

/* Sets the commit, if `id` looks like one, and says whether it did: tools write "unversioned" and the like. */
bool facts_commit(Run *run, const char *id);
/* Takes a free-form key, if it is one under which people record the commit or the branch. */
bool facts_git_key(Run *run, const char *key, const char *value);

/* An ISO 8601 time, or a number of milliseconds, as a Run holds it. 0 for anything else. */
int64_t facts_time(const cJSON *node);

/* Copies into *to the members of `from` that have one of these names, which end with NULL. */
void facts_copy(cJSON **to, const cJSON *from, ...) G_GNUC_NULL_TERMINATED;
/* Detaches a member that is an object, for the caller to own. Else NULL. */
cJSON *facts_take_object(cJSON *from, const char *key);

/* The first element of an array, or member of an object. NULL for anything else. */
const cJSON *json_first(const cJSON *node);

/* Takes the parameters that a name such as "Copy/bytes:256/align:8" spells out with `separator`, and the group. */
void entry_parse_path(Entry *entry, const char *path, char separator);
