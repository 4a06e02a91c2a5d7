/* Reads a file of any length in pieces of whole lines, through gzip. For logs, which need never be in memory whole. */
#pragma once
#include "import/reader/reader.h"

/* Opens a path, or standard input for "-", and reads its start. On failure it fails the import and gives NULL. */
Stream *stream_open(Import *import, const char *path);
void stream_free(Stream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stream, stream_free)

/* The first lines, by which a log is known. NULL for a file that is better read whole, since it is short, damaged at
 * its start, or not in lines. The rest then comes from import_next_piece, once import->stream is this stream. */
const char *stream_first_piece(Stream *stream);

/* In place of further pieces: all of the file's bytes, as source_read gives them. */
char *stream_read_whole(Stream *stream, size_t *length);
