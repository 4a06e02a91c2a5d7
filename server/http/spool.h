/* A reply too long to hold in memory, gathered in a temporary file and compressed where that helps. */
#pragma once
#include "http/http.h"

typedef struct Spool Spool;

/* Appends to *spool, which starts as NULL. It stays NULL if the first bytes cannot be written. */
bool spool_write(Spool **spool, const Exchange *exchange, const char *bytes, size_t length, GError **error);
/* Makes what was written the reply, with status 200. */
bool spool_reply(Spool *spool, Exchange *exchange, const char *type, GError **error);
void spool_free(Spool *spool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spool, spool_free)
