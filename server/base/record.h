/* One row of a reply as a table of named values, from which it is written as a JSON object, by column or as CSV. */
#pragma once
#include "core/json/writer.h"
#include <glib.h>

#define MOST_FIELDS 40

typedef struct Record Record;

/* Each type is written by the json_* function of its name. A flag is a boolean that JSON leaves out when false. */
typedef struct {
    const char *name; /* as json_plain_key takes it */
    enum { AS_INT, AS_TIME, AS_BOOL, AS_FLAG, AS_DOUBTS, AS_NUMBER, AS_STRING, AS_RAW, AS_OBJECT } type;
    union {
        int64_t integer; /* the first five types */
        double number;
        const char *text; /* a string, or raw JSON */
        const Record *object;
    };
} Field;

/* Starts with a count of 0. It borrows what its fields point to. */
struct Record {
    size_t count;
    Field fields[MOST_FIELDS];
};

/* Appends fields, such as {"n", AS_INT, {3}}, {"unit", AS_STRING, .text = unit}. */
#define record_add(record, ...)                                                                                        \
    record_append(record, (const Field[]){__VA_ARGS__}, sizeof((const Field[]){__VA_ARGS__}) / sizeof(Field))
static inline void record_append(Record *record, const Field *fields, size_t count)
{
    g_assert(record->count + count <= MOST_FIELDS);
    Field *to = record->fields + record->count;
#pragma GCC unroll 16 /* so that each value goes straight to its place, with no copy */
    for (size_t i = 0; i < count; i++)
        to[i] = (Field){fields[i].name, fields[i].type, {fields[i].integer}};
    record->count += count;
}

static inline bool field_is_absent(const Field *field)
{
    return field->type == AS_FLAG && !field->integer;
}

/* Writes the value under `key`, which may be NULL. One that is absent is null. */
void field_encode(JsonWriter *out, const char *key, const Field *field);
/* Writes the fields into an object that the caller has opened; and as an object of their own. */
void record_members(JsonWriter *out, const Record *record);
void record_encode(JsonWriter *out, const char *key, const Record *record);

/* Append a line of CSV: the names, and the values. The record holds no object. */
void record_csv_header(GString *out, const Record *record);
void record_csv(GString *out, const Record *record);
