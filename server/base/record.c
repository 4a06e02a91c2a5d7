/* Writes a row of named values as JSON or CSV. */
#include "base/record.h"
#include "core/model/document.h"
#include "core/report/csv_writer.h"

void field_encode(JsonWriter *out, const char *key, const Field *field)
{
    if (field->type == AS_NUMBER)
        json_number(out, key, field->number);
    else if (field->type == AS_INT)
        json_int(out, key, field->integer);
    else if (field->type == AS_STRING)
        json_string(out, key, field->text);
    else if (field->type == AS_TIME)
        json_time(out, key, field->integer);
    else if (field->type == AS_DOUBTS)
        doubts_encode(out, key, (unsigned)field->integer);
    else if (field->type == AS_RAW)
        json_raw(out, key, field->text);
    else if (field->type == AS_OBJECT)
        record_encode(out, key, field->object);
    else
        json_raw(out, key, field->integer ? "true" : field->type == AS_BOOL ? "false" : NULL);
}

void record_members(JsonWriter *out, const Record *record)
{
    for (const Field *field = record->fields; field < record->fields + record->count; field++) {
        if (field_is_absent(field))
            continue;
        json_plain_key(out, field->name);
        field_encode(out, NULL, field);
    }
}

void record_encode(JsonWriter *out, const char *key, const Record *record)
{
    json_begin_object(out, key);
    record_members(out, record);
    json_end_object(out);
}

void record_csv_header(GString *out, const Record *record)
{
    for (size_t i = 0; i < record->count; i++)
        csv_text(out, record->fields[i].name);
    csv_end_row(out);
}

/* Their names, with spaces between. */
static void csv_doubts(GString *out, int64_t bits)
{
    for (const DoubtText *doubt = doubt_texts; doubt->name; doubt++)
        if (bits & doubt->bit)
            g_string_append(bits & (doubt->bit - 1) ? g_string_append_c(out, ' ') : out, doubt->name);
    csv_text(out, NULL);
}

void record_csv(GString *out, const Record *record)
{
    for (const Field *field = record->fields; field < record->fields + record->count; field++) {
        char time[TIME_TEXT_SIZE];
        if (field->type == AS_NUMBER || field->type == AS_INT) {
            csv_number(out, field->type == AS_INT ? (double)field->integer : field->number);
        } else if (field->type == AS_STRING || field->type == AS_RAW) {
            csv_text(out, field->text);
        } else if (field->type == AS_TIME) {
            time_text(time, field->integer);
            g_string_append_c(g_string_append(out, time), ','); /* it needs no quoting */
        } else if (field->type == AS_DOUBTS) {
            csv_doubts(out, field->integer);
        } else {
            g_string_append(out, field->integer ? "true," : "false,");
        }
    }
    csv_end_row(out);
}
