/* Long lists, by object or by column. */
#include "api/listing.h"

#define BLOCK_ITEMS 2000 /* bounds the memory that columns take */

bool listing_init(Listing *listing, Request *request, GError **error)
{
    listing->out = &request->out;
    return query_choice(request, "layout", (const char *[]){"objects", "columns", NULL}, &listing->by_column, error);
}

void listing_clear(Listing *listing)
{
    for (size_t i = 0; i < listing->width; i++) {
        json_writer_clear(&listing->columns[i].values);
        listing->columns[i] = (Column){0};
    }
    listing->count = 0;
}

static void column_add(Column *column, const Field *field)
{
    JsonWriter *values = &column->values;
    size_t start = values->length + 1; /* of this value, unless it is the first */
    field_encode(values, NULL, field);
    if (!column->first_length)
        column->first_length = values->length;
    else if (!column->varies && !values->failed)
        column->varies = values->length - start != column->first_length ||
                         memcmp(values->text + start, values->text, column->first_length) != 0;
    if (!field_is_absent(field))
        column->name = field->name;
}

static void write_columns(Listing *listing, const char *key, bool varying)
{
    JsonWriter *out = listing->out;
    json_begin_object(out, key);
    for (const Column *column = listing->columns; column < listing->columns + listing->width; column++) {
        out->failed |= column->values.failed;
        if (!column->name || column->varies != varying || out->failed)
            continue;
        json_raw(out, column->name, varying ? "[" : "");
        json_append(out, column->values.text, varying ? column->values.length : column->first_length);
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
    listing_clear(listing);
}

void listing_add(Listing *listing, const Record *record)
{
    if (!listing->by_column) {
        record_encode(listing->out, NULL, record);
        return;
    }
    listing->width = record->count;
    for (size_t i = 0; i < record->count; i++)
        column_add(&listing->columns[i], &record->fields[i]);
    if (++listing->count == BLOCK_ITEMS)
        write_block(listing);
}

void listing_end(Listing *listing)
{
    if (listing->count)
        write_block(listing);
    json_end_array(listing->out);
}
