/* github-action-benchmark's custom JSON: an array of {name, unit, value}, each a summary. */
#include "import/formats/readers.h"

bool gab_custom_is_json(const cJSON *root)
{
    return cJSON_IsArray(root) && json_get(root->child, "name") && json_get(root->child, "value");
}

/* Scripts that print this JSON by hand often quote the number, and the action lets them. */
double gab_value(const cJSON *row)
{
    double value;
    const char *text = json_get_string(row, "value");
    return text && parse_number(text, &value) ? value : json_get_number(row, "value");
}

void gab_add(Entry *entry, const cJSON *row, double value)
{
    const char *unit = json_get(row, "unit") ? json_get_string(row, "unit") : entry->import->options->unit;
    entry_add(entry, MAIN_METRIC, unit, value, SAMPLE_SUMMARY);
    facts_copy(&entry->metadata, row, "range", "extra", NULL);
}

void gab_custom_read_json(Import *import, cJSON *root)
{
    const cJSON *row;
    cJSON_ArrayForEach (row, root)
        gab_add(entry_new(import, json_get_string(row, "name")), row, gab_value(row));
}
