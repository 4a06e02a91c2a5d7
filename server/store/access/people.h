/* People who have signed in through the provider. */
#pragma once
#include "store/db/db.h"

/* Strings are owned. The issuer and the subject are who the person is; the rest is as of their last sign-in. */
typedef struct {
    int64_t id;
    char *issuer, *subject;
    char *name;
    char *email;  /* NULL unless the provider has verified it */
    char *groups; /* a JSON array of names */
    int64_t signed_in;
} Person;

void person_free(Person *person);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Person, person_free)

/* Adds the person or brings them up to date, and returns the id of the token that their sessions act for. */
int64_t person_sign_in(Db *db, const Person *person);

/* NULL when there is no such person. */
Person *person_load(Db *db, int64_t id);
/* The ids of those who have this verified address, in any case, or this subject. Either may be NULL. */
GArray *people_find(Db *db, const char *email, const char *subject);
/* Up to `limit` of them with ids above `after`. */
GPtrArray *people_list(Db *db, int64_t after, int64_t limit);

/* Removes a person with their roles, tokens and sessions. The server's own rows are locked. */
void person_remove(Db *db, int64_t id);
