/* What the whole server shares. It does not change once the server has started. */
#pragma once
#include <stdbool.h>

typedef struct Store Store;

/* The OpenID Connect provider that people sign in through. All NULL where there is none; the last three may be. */
typedef struct {
    char *issuer, *client_id;
    const char *client_secret;
    char *scopes, *groups_claim, *ca_file;
} Provider;

typedef struct {
    Store *store;
    const char *url;       /* where people reach the server, with no slash at the end */
    const char *base_path; /* the path of that URL: "" or "/tailmark" */
    bool public_read;
    const char *cookie_name; /* the same on every server of one database */
    Provider provider;
} App;
