/* Roles: what a person, a group or a token may do in one project, or as project 0 in all. */
#pragma once
#include "store/access/tokens.h"

/* The numbers are stored. */
typedef enum { HOLDER_PERSON, HOLDER_GROUP, HOLDER_TOKEN } HolderKind;

typedef struct {
    int64_t id;
    HolderKind kind;
    int64_t holder; /* the person's or the token's id */
    char *name;     /* the holder's; owned, like the next */
    char *email;
    Access level;
} Role;

void role_free(Role *role);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Role, role_free)

/* Up to `limit` Roles with ids above `after`. */
GPtrArray *roles_list(Db *db, int64_t project, int64_t after, int64_t limit);
/* NULL when the project has no such role. */
Role *role_load(Db *db, int64_t project, int64_t id);
/* The id of the role that the holder of `like` has in the project, or 0. */
int64_t role_find(Db *db, int64_t project, const Role *like);
/* Replaces any role that the holder has in the project, and returns its id. The server's own rows are locked. */
int64_t role_give(Db *db, int64_t project, const Role *role);
void role_take(Db *db, int64_t project, int64_t id);
/* Takes all of a person's or a token's. */
void roles_remove_holder(Db *db, HolderKind kind, int64_t holder);

typedef struct {
    int64_t project; /* 0 for all */
    Access level;
} Right;

/* The Rights of a person or a token, and of the groups in a JSON array. One indexed query. */
GArray *rights_load(Db *db, HolderKind kind, int64_t holder, const char *groups);
