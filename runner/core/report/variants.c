/* Names what differs between rows of one label. */
#include "core/report/variants.h"
#include "core/report/surroundings.h"

/* Each gives one fact about a row that has a run, for the caller to free. */

static char *hardware_of(const ReportRow *row)
{
    return run_hardware_label(row->run);
}

static char *version_of(const ReportRow *row)
{
    return row->result->version ? g_strconcat("version ", row->result->version, NULL) : g_strdup("no version");
}

static char *unit_of(const ReportRow *row)
{
    return g_strconcat("in ", row->result->unit, NULL);
}

static void add_fact(ReportRow *row, const char *fact)
{
    g_autofree char *before = row->variant;
    row->variant = before ? g_strjoin(", ", before, fact, NULL) : g_strdup(fact);
}

static void name_fact_if_it_differs(const GPtrArray *namesakes, char *(*fact_of)(const ReportRow *row))
{
    g_autoptr(GPtrArray) facts = g_ptr_array_new_with_free_func(g_free);
    bool differs = false;
    for (size_t i = 0; i < namesakes->len; i++) {
        g_ptr_array_add(facts, fact_of(namesakes->pdata[i]));
        differs |= !g_str_equal(facts->pdata[0], facts->pdata[i]);
    }
    for (size_t i = 0; differs && i < namesakes->len; i++)
        add_fact(namesakes->pdata[i], facts->pdata[i]);
}

static void name_differences(void *label, void *namesakes, void *unused)
{
    char *(*const facts[])(const ReportRow *) = {hardware_of, version_of, unit_of};
    for (size_t i = 0; ((GPtrArray *)namesakes)->len > 1 && i < G_N_ELEMENTS(facts); i++)
        name_fact_if_it_differs(namesakes, facts[i]);
}

static char *testbed_of(const ReportRow *row)
{
    return g_strdup(run_testbed(row->run));
}

void report_name_variants(Report *report)
{
    g_autoptr(GHashTable) groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (size_t i = 0, results = report->rows->len; i < results + report->removed->len; i++) {
        ReportRow *row = i < results ? report->rows->pdata[i] : report->removed->pdata[i - results];
        g_clear_pointer(&row->variant, g_free);
        if (!row->run)
            continue;
        g_ptr_array_add(all, row);
        g_autofree char *label = benchmark_label(row->result->benchmark, row->result->params, row->result->metric);
        g_autofree char *key = g_strjoin("\n", run_testbed(row->run), label, NULL);
        if (!g_hash_table_contains(groups, key))
            g_hash_table_insert(groups, g_strdup(key), g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(groups, key), row);
    }
    name_fact_if_it_differs(all, testbed_of);
    g_hash_table_foreach(groups, name_differences, NULL);
}
