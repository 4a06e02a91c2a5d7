/* Reads console output and other text a line at a time. */
#pragma once
#include "import/reader/reader.h"

typedef struct {
    const char *rest;
    GString *line;   /* with no line break and no colour codes; the caller may alter it */
    size_t number;   /* from 1 */
    bool is_unended; /* the text stops here with no line break, so it may have been cut */
} Lines;

Lines lines_begin(const char *text);
void lines_clear(Lines *lines);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lines, lines_clear)

/* The next line, or NULL at the end. LF, CRLF and CR all end one. */
char *lines_next(Lines *lines);
/* The same for a reader: keeps import->line up to date, and ends early once the import has failed. */
char *lines_read(Lines *lines, Import *import);

/* Whether any line passes `test`. Text without `needle` is dismissed quickly. */
bool lines_any(const char *text, const char *needle, bool (*test)(char *line));

/* Cuts the next word off *rest, in place. NULL when there is none. */
char *next_word(char **rest);

/* Reads all of `text` as a decimal number, in any locale. NaN and the infinities count. */
bool parse_number(const char *text, double *value);
