/* What the commands that list a server's data share: the choice of table, JSON or CSV, and common cells. */
#pragma once
#include "cli/command.h"
#include "core/json/reader.h"
#include "core/report/render_text.h"

typedef enum { LISTING_TABLE, LISTING_JSON, LISTING_CSV } ListingFormat;

typedef struct {
    const char *name;
    gboolean json, csv;
} Listing;

/* Adds --format, --json and --csv. */
void listing_add_options(Listing *listing, GOptionContext *options);
bool listing_format(const Listing *listing, ListingFormat *format, GError **error);

/* Prints a tree as one line of JSON. */
void listing_print_json(const cJSON *tree);
void listing_print_table(const TextTable *table);

/* Appends the named members of an object as CSV cells. A list becomes its items with spaces between them. */
void listing_csv_cells(GString *out, const cJSON *object, const char *const *keys);
void listing_csv_header(GString *out, const char *const *keys);

/* A text member cut at `length` characters, or "-". */
Quantity listing_cell(const cJSON *object, const char *key, int length);
/* The member `time` as "2027-01-02 07:00", in UTC. */
Quantity listing_time(const cJSON *object);
/* A list's items with spaces between them. The caller frees it. */
char *listing_words(const cJSON *list);
