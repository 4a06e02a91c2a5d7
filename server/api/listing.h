/* A long list of objects in a reply. With ?layout=columns it holds blocks in place of the objects, which take less than
 * half the bytes: each gives their `count`, the members that are the `same` in all of them, and the others as
 * `columns`. */
#pragma once
#include "api/request.h"
#include "base/record.h"

typedef struct {
    const char *name; /* NULL while every item lacks the field */
    JsonWriter values;
    size_t first_length; /* of the first value's text */
    bool varies;
} Column;

/* Starts as {0}. */
typedef struct {
    JsonWriter *out;
    int by_column;
    size_t count, width; /* the items and the columns of the block so far */
    Column columns[MOST_FIELDS];
} Listing;

/* Reads ?layout=. */
bool listing_init(Listing *listing, Request *request, GError **error);
void listing_clear(Listing *listing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Listing, listing_clear)

/* Adds an item to the array that the caller has opened in the reply. All items have the same fields, in one order. */
void listing_add(Listing *listing, const Record *record);
/* Closes the array. */
void listing_end(Listing *listing);
