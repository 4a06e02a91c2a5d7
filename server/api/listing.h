/* A long list of objects in a reply. With ?layout=columns it holds blocks in place of the objects, which take less than
 * half the bytes: each gives their `count`, the members that are the `same` in all of them, and the others as
 * `columns`. */
#pragma once
#include "api/request.h"

typedef struct Listing Listing;

/* Reads ?layout=. NULL on failure. */
Listing *listing_new(Request *request, GError **error);
void listing_free(Listing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listing, listing_free)

/* Opens and closes the list, as a member of the reply. */
void listing_begin(Listing *listing, const char *key);
void listing_end(Listing *listing);

/* Opens an object, and gives the writer for its members. */
JsonWriter *listing_begin_item(Listing *listing);
void listing_end_item(Listing *listing);
