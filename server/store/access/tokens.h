/* Tokens, browser sessions and sign-in codes. Each is a secret that is shown once and stored only as a hash. */
#pragma once
#include "core/base/limits.h"
#include "store/db/db.h"

/* The numbers are stored. */
typedef enum {
    ACCESS_UNSET, /* a route that forgot to say is refused to everybody */
    ACCESS_ANYONE,
    ACCESS_READ,
    ACCESS_WRITE,
    ACCESS_ADMIN,
} Access;

/* In place of a project, for a token that opens what its own roles do, or its person's. */
#define NO_PROJECT INT64_C(-1)

/* The token that a secret is, or acts for. All zero when it is unknown, revoked or expired. */
typedef struct {
    int64_t token;
    int64_t project; /* 0 for the admin's */
    int64_t person;
    Access scope;
    char name[LIMIT_LABEL_BYTES + 1]; /* empty for a session that began at the provider */
} Grant;

typedef struct {
    int64_t id;
    char *name;
    Access scope;
    int64_t person;           /* whose own it is, or 0 */
    int64_t created, expires; /* 0 is never */
} Token;

void token_free(Token *token);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Token, token_free)

/* 256 random bits as text, after a prefix. The caller frees it. */
char *secret_new(const char *prefix);
#define TOKEN_PREFIX "tmk_"

/* One indexed query. */
Grant token_grant(Db *db, const char *secret);

/* Returns the new id. The project is locked. */
int64_t token_add(Db *db, int64_t project, const Token *token, const char *secret);
/* Up to `limit` Tokens with ids above `after`, expired ones too. With a `person`, only theirs. */
GPtrArray *tokens_list(Db *db, int64_t project, int64_t person, int64_t after, int64_t limit);
/* NULL when that list has no such token. */
Token *token_load(Db *db, int64_t project, int64_t id);
/* Ends its sessions too. False when there is no such token. */
bool token_revoke(Db *db, int64_t project, int64_t id);

/* Makes other servers' starts wait, and gives the name of the session cookie for the caller to free. */
char *installation_claim(Db *db);
/* The id of the admin's token; 0 before there is one. */
int64_t admin_token_id(Db *db);
/* Unless `secret` is the admin's token already, revokes that one and puts this in its place. Returns its id. */
int64_t admin_token_set(Db *db, const char *secret);

/* The numbers are stored. The last opens nothing: it is the state of a sign-in at the provider that has been used. */
typedef enum { SESSION_COOKIE, SESSION_CODE, SESSION_SPENT_STATE } SessionKind;

void session_add(Db *db, SessionKind kind, const char *secret, int64_t token, int64_t expires);
/* One query. */
Grant session_grant(Db *db, SessionKind kind, const char *secret);
/* False when it had ended already: of two servers that are shown one code, only one gets true. */
bool session_end(Db *db, SessionKind kind, const char *secret);
