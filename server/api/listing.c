/* Long lists, by object or by column. Columns are cut from each object's text, so its members are written one way. */
#include "api/listing.h"

#define BLOCK_ITEMS 2000 /* bounds the memory that columns take */

typedef struct {
    GString *key;    /* with its quotes and colon */
    GString *values; /* each followed by a comma */
    size_t count, first_length;
    bool varies;
} Column;

struct Listing {
    JsonWriter *out;
    GArray *columns; /* of the block so far; NULL in a list of objects */
    size_t count;    /* of its items */
    JsonWriter item;
};

static void column_clear(void *column)
{
    g_string_free(((Column *)column)->key, true);
    g_string_free(((Column *)column)->values, true);
}

Listing *listing_new(Request *request, GError **error)
{
    int by_column = false;
    if (!query_choice(request, "layout", (const char *[]){"objects", "columns", NULL}, &by_column, error))
        return NULL;
    Listing listing = {.out = &request->out};
    if (by_column) {
        listing.columns = g_array_new(false, false, sizeof(Column));
        g_array_set_clear_func(listing.columns, column_clear);
    }
    return g_memdup2(&listing, sizeof listing);
}

void listing_free(Listing *listing)
{
    g_clear_pointer(&listing->columns, g_array_unref);
    json_writer_clear(&listing->item);
    g_free(listing);
}

static void column_add(Column *column, const char *value, size_t length)
{
    if (!column->count++)
        column->first_length = length;
    else if (!column->varies)
        column->varies = length != column->first_length || memcmp(value, column->values->str, length) != 0;
    g_string_append_c(g_string_append_len(column->values, value, (gssize)length), ',');
}

/* Stands in for a member that some objects lack. */
static void column_fill(Column *column, size_t count)
{
    while (column->count < count)
        column_add(column, "null", strlen("null"));
}

/* The column of the member at `text`. Members mostly come in one order, so the search starts where the last one ended.
 */
static Column *column_for(GArray *columns, const char *text, guint *next)
{
    for (guint tries = 0; tries < columns->len; tries++) {
        *next = *next < columns->len ? *next : 0;
        Column *column = &g_array_index(columns, Column, (*next)++);
        if (strncmp(text, column->key->str, column->key->len) == 0)
            return column;
    }
    Column column = {g_string_new_len(text, strchr(text, ':') + 1 - text), g_string_new(NULL)};
    *next = g_array_append_val(columns, column)->len;
    return &g_array_index(columns, Column, *next - 1);
}

/* The comma or the NUL after a value of well-formed JSON. */
static const char *value_end(const char *at)
{
    for (int depth = 0; *at && (depth || *at != ','); at++) {
        if (*at == '"') {
            for (at++; *at != '"'; at++)
                at += *at == '\\';
        } else {
            depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
        }
    }
    return at;
}

static void add_members(Listing *listing, const char *members)
{
    guint next = 0;
    for (const char *at = members; *at; at += *at == ',') {
        Column *column = column_for(listing->columns, at, &next);
        const char *value = at + column->key->len;
        at = value_end(value);
        column_fill(column, listing->count);
        column_add(column, value, (size_t)(at - value));
    }
}

static void write_columns(Listing *listing, const char *key, bool varying)
{
    JsonWriter *out = listing->out;
    json_begin_object(out, key);
    for (guint i = 0; i < listing->columns->len; i++) {
        Column *column = &g_array_index(listing->columns, Column, i);
        column_fill(column, listing->count);
        if (column->varies != varying)
            continue;
        json_raw(out, NULL, column->key->str);
        json_append(out, "[", varying);
        json_append(out, column->values->str, varying ? column->values->len - 1 : column->first_length);
        json_append(out, "]", varying);
        out->needs_comma = true;
    }
    json_end_object(out);
}

static void write_block(Listing *listing)
{
    json_begin_object(listing->out, NULL);
    json_int(listing->out, "count", (int64_t)listing->count);
    write_columns(listing, "same", false);
    write_columns(listing, "columns", true);
    json_end_object(listing->out);
    g_array_set_size(listing->columns, 0);
    listing->count = 0;
}

void listing_begin(Listing *listing, const char *key)
{
    json_begin_array(listing->out, key);
}

void listing_end(Listing *listing)
{
    if (listing->count)
        write_block(listing);
    json_end_array(listing->out);
}

JsonWriter *listing_begin_item(Listing *listing)
{
    if (!listing->columns) {
        json_begin_object(listing->out, NULL);
        return listing->out;
    }
    listing->item.length = 0;
    return &listing->item;
}

void listing_end_item(Listing *listing)
{
    if (!listing->columns) {
        json_end_object(listing->out);
        return;
    }
    json_append(&listing->item, "", 1);
    if (listing->item.failed) {
        listing->out->failed = true;
        return;
    }
    add_members(listing, listing->item.text);
    if (++listing->count == BLOCK_ITEMS)
        write_block(listing);
}
