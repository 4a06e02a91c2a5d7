/* The dashboard, the schema and the runner, built into the server by embed.sh. */
#pragma once
#include <stddef.h>

typedef struct {
    const char *path; /* "web/index.html", "schema/001_results.sql" */
    const char *etag;
    const char *data; /* followed by a NUL */
    size_t size;
    const char *gzipped;
    size_t gzipped_size; /* 0 for a file that is packed already */
} EmbeddedFile;

/* Sorted by path, and ended by a NULL path. */
extern const EmbeddedFile embedded_files[];

/* Likewise: "served/install.sh" and "served/runner.tar.gz". */
extern const EmbeddedFile embedded_runner[];
