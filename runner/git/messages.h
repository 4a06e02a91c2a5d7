/* The messages of the commits between two others. */
#pragma once
#include "git/git.h"

typedef struct {
    char *hash, *message;
} CommitMessage;

/* Lists of CommitMessage, newest first. */
typedef struct {
    GPtrArray *since;  /* of the commits that the newer one has and the base lacks */
    GPtrArray *before; /* of the base and some of its ancestors */
} CommitMessages;

void commit_messages_clear(CommitMessages *messages);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CommitMessages, commit_messages_clear)

/* Takes full hashes; `base` is an ancestor of `commit`. What the clone lacks is fetched from origin for up to
 * `seconds`. Where that fails, the lists hold only what is sure to belong. */
CommitMessages commit_messages_read(Checkout *checkout, const char *commit, const char *base, double seconds);
