/* Reads console output and other text a line at a time. */
#pragma once
#include "import/reader/reader.h"

#define OPENING_BYTES 8192 /* in which a format must show itself */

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

/* Whether the text starts as a regular expression says, and whether its first lines hold these words, in any case. */
bool text_opens_like(const char *text, const char *pattern);
bool text_mentions_early(const char *text, const char *words);

/* Parses a line of JSON. On failure it fails the import and gives NULL. */
cJSON *line_parse_json(Import *import, const char *line);

/* Reads a time such as "1.20ms" or "0.5 secs" as nanoseconds, and moves past it. NAN if there is none. */
double next_time(const char **text);

/* Makes no-break spaces plain, as pasted text needs, and strips both ends. Returns `line`. */
char *line_tidy(char *line);
/* A typed or pasted name can also differ unseen in how an accent is composed. NULL if it is not UTF-8. The caller
 * frees it. */
char *name_tidy(const char *name);

/* Cuts the next word off *rest, in place. NULL when there is none. */
char *next_word(char **rest);

/* Reads all of `text` as a decimal number, in any locale. NaN and the infinities count. */
bool parse_number(const char *text, double *value);
