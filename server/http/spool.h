/* A reply too long to hold in memory, gathered in a temporary file and compressed where that helps. */
#pragma once
#include "base/quota.h"
#include "http/http.h"

/* The room for all replies' temporary files, from their first byte until the client has the last. */
extern Quota spool_quota;
/* Resizes a claim on it, or gives it up and fails with ERROR_UNAVAILABLE. */
bool spool_claim(Claim *claim, size_t bytes, int64_t deadline, GError **error);

typedef struct Spool Spool;

/* Appends to *spool, which starts as NULL. It stays NULL if the first bytes cannot be written. Fails with
 * ERROR_DISK_FULL, or as spool_claim does. */
bool spool_write(Spool **spool, const Exchange *exchange, const char *bytes, size_t length, GError **error);
/* Makes what was written the reply, with status 200. */
bool spool_reply(Spool *spool, Exchange *exchange, const char *type, GError **error);
void spool_free(Spool *spool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spool, spool_free)
