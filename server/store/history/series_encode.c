/* A series as every reply, alert and export gives it. */
#include "core/model/document.h"
#include "store/history/series.h"
#include <math.h>

void series_fields(Record *record, const Series *series, SeriesForm form)
{
    record_add(record, {form == SERIES_WHOLE ? "id" : "series", AS_INT, {series->id}},
               {"benchmark", AS_STRING, .text = series->benchmark}, {"params", AS_RAW, .text = series->params},
               {"metric", AS_STRING, .text = series->metric}, {"unit", AS_STRING, .text = series->unit});
    if (form != SERIES_NAME)
        record_add(record, {"version", AS_STRING, .text = series->version});
    record_add(record, {"testbed", AS_STRING, .text = series->testbed});
    if (form == SERIES_ROW)
        record_add(record, {"cpu", AS_STRING, .text = series->cpu});
    if (form == SERIES_WHOLE)
        record_add(record, {"group", AS_STRING, .text = series->group}, {"tags", AS_RAW, .text = series->tags},
                   {"better", AS_STRING, .text = better_names[series->better]},
                   {"archived", AS_BOOL, {series->archived}});
}

void series_name_members(JsonWriter *out, const Series *series)
{
    Record record = {0};
    series_fields(&record, series, SERIES_NAME);
    record_members(out, &record);
}

void series_encode(JsonWriter *out, const char *key, const Series *series)
{
    Record record = {0}, hardware = {0};
    record_add(&hardware, {"cpu", AS_STRING, .text = series->cpu}, {"arch", AS_STRING, .text = series->arch},
               {"cores", AS_NUMBER, .number = series->cores ? series->cores : NAN});
    series_fields(&record, series, SERIES_WHOLE);
    record_add(&record, {"hardware", AS_OBJECT, .object = &hardware});
    record_encode(out, key, &record);
}
