/* Sorts a benchmark's variants into curves along one parameter. */
#include "analysis/scaling.h"
#include "analysis/variant_names.h"
#include "core/json/reader.h"
#include <math.h>

typedef struct {
    const Family *family;
    const Series *series;
    GString *pattern;      /* its name, less the values that are written into it */
    GPtrArray *arguments;  /* those that only the name has */
    GPtrArray *parameters; /* their names, in order */
    GHashTable *values;    /* from those names to texts */
} Variant;

static void variant_free(Variant *variant)
{
    g_string_free(variant->pattern, true);
    g_ptr_array_unref(variant->arguments);
    g_ptr_array_unref(variant->parameters);
    g_hash_table_unref(variant->values);
    g_free(variant);
}

static const char *value_of(const Variant *variant, const char *parameter)
{
    return g_hash_table_lookup(variant->values, parameter);
}

/* Takes both texts over. */
static void add_value(Variant *variant, char *parameter, char *value)
{
    g_ptr_array_add(variant->parameters, parameter);
    g_hash_table_insert(variant->values, parameter, value);
}

static Variant *variant_new(const Family *family)
{
    const Series *series = family->newest->series;
    Variant *variant = g_new(Variant, 1);
    *variant = (Variant){.family = family,
                         .series = series,
                         .pattern = g_string_new(series->benchmark),
                         .arguments = g_ptr_array_new_with_free_func(g_free),
                         .parameters = g_ptr_array_new_with_free_func(g_free),
                         .values = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free)};
    take_arguments(variant->pattern, variant->arguments);
    g_autoptr(cJSON) params = json_parse(series->params, strlen(series->params), JSON_STRICT, NULL);
    for (const cJSON *param = params ? params->child : NULL; param; param = param->next)
        add_value(variant, g_strdup(param->string), json_display(param));
    return variant;
}

/* Lists `text` once. It becomes *chosen if it is the first, or the one that was asked for. */
static void offer(GPtrArray *offered, const char *text, const char *asked, const char **chosen)
{
    if (g_ptr_array_find_with_equal_func(offered, text, g_str_equal, NULL))
        return;
    g_ptr_array_add(offered, (char *)text);
    if (!*chosen || g_strcmp0(text, asked) == 0)
        *chosen = text;
}

/* Finds the name, the metrics and units, and the variants of the one metric and unit. */
static void choose_variants(Scaling *scaling, const Families *families, ScalingChoice choice)
{
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    for (guint i = 0; i < families->items->len; i++) {
        Family *family = &g_array_index(families->items, Family, i);
        const Series *series = family->newest->series;
        g_autofree char *name = has_parameters(series) ? variants_name(series) : NULL;
        if (!scaling->name)
            scaling->name = g_strdup(name);
        if (!name || !g_str_equal(name, scaling->name))
            continue;
        g_ptr_array_add(members, family);
        offer(scaling->metrics, series->metric, choice.metric, &scaling->metric);
    }
    for (guint i = 0; scaling->metric && i < members->len; i++) {
        const Series *series = ((const Family *)members->pdata[i])->newest->series;
        if (g_str_equal(series->metric, scaling->metric))
            offer(scaling->units, series->unit, choice.unit, &scaling->unit);
    }
    for (guint i = 0; scaling->unit && i < members->len; i++) {
        const Series *series = ((const Family *)members->pdata[i])->newest->series;
        if (g_str_equal(series->metric, scaling->metric) && g_str_equal(series->unit, scaling->unit))
            g_ptr_array_add(scaling->variants, variant_new(members->pdata[i]));
    }
}

/* Harnesses write a parameter's value into the name, but a name that goes with several settings holds none. */
static void blank_out_values(const GPtrArray *variants)
{
    g_autoptr(GHashTable) settings = g_hash_table_new(g_str_hash, g_str_equal); /* of each name; NULL for several */
    for (guint i = 0; i < variants->len; i++) {
        const Series *series = ((const Variant *)variants->pdata[i])->series;
        void *seen;
        bool is_only = !g_hash_table_lookup_extended(settings, series->benchmark, NULL, &seen) ||
                       g_strcmp0(seen, series->params) == 0;
        g_hash_table_insert(settings, (char *)series->benchmark, is_only ? (char *)series->params : NULL);
    }
    for (guint i = 0; i < variants->len; i++) {
        Variant *variant = variants->pdata[i];
        if (g_hash_table_lookup(settings, variant->series->benchmark))
            for (guint j = 0; j < variant->parameters->len; j++)
                blank_out(variant->pattern, value_of(variant, variant->parameters->pdata[j]));
    }
}

static bool argument_repeats_a_parameter(const Variant *variant, guint index)
{
    for (guint i = 0; i < variant->parameters->len; i++)
        if (strstr(variant->arguments->pdata[index], value_of(variant, variant->parameters->pdata[i])))
            return true;
    return false;
}

/* An argument becomes a parameter, unless it only repeats one in every variant. */
static void adopt_arguments(const GPtrArray *variants)
{
    g_autoptr(GArray) is_own = g_array_new(false, true, sizeof(bool));
    for (guint i = 0; i < variants->len; i++) {
        const Variant *variant = variants->pdata[i];
        g_array_set_size(is_own, MAX(is_own->len, variant->arguments->len));
        for (guint j = 0; j < variant->arguments->len; j++)
            g_array_index(is_own, bool, j) |= !argument_repeats_a_parameter(variant, j);
    }
    for (guint i = 0; i < variants->len; i++) {
        Variant *variant = variants->pdata[i];
        for (guint j = 0; j < variant->arguments->len; j++)
            if (g_array_index(is_own, bool, j))
                add_value(variant, is_own->len > 1 ? g_strdup_printf("argument %u", j + 1) : g_strdup("argument"),
                          g_strdup(variant->arguments->pdata[j]));
    }
}

static int most_values_first(const void *one, const void *other, void *values)
{
    return (int)g_hash_table_size(g_hash_table_lookup(values, *(char *const *)other)) -
           (int)g_hash_table_size(g_hash_table_lookup(values, *(char *const *)one));
}

static void choose_parameter(Scaling *scaling, const char *asked)
{
    g_autoptr(GHashTable) values =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_hash_table_unref);
    for (guint i = 0; i < scaling->variants->len; i++) {
        const Variant *variant = scaling->variants->pdata[i];
        for (guint j = 0; j < variant->parameters->len; j++) {
            char *name = variant->parameters->pdata[j];
            if (!g_hash_table_contains(values, name)) {
                g_hash_table_insert(values, name, g_hash_table_new(g_str_hash, g_str_equal));
                g_ptr_array_add(scaling->parameters, name);
            }
            g_hash_table_add(g_hash_table_lookup(values, name), (char *)value_of(variant, name));
        }
    }
    g_ptr_array_sort_with_data(scaling->parameters, most_values_first, values);
    for (guint i = 0; i < scaling->parameters->len; i++)
        if (i == 0 || g_strcmp0(scaling->parameters->pdata[i], asked) == 0)
            scaling->across = scaling->parameters->pdata[i];
}

static int by_size(const void *one, const void *other)
{
    double a = (*(Stop *const *)one)->size, b = (*(Stop *const *)other)->size;
    return (a > b) - (a < b);
}

static void order_stops(GPtrArray *stops)
{
    const char *unit = "";
    bool are_sizes = true;
    for (guint i = 0; i < stops->len; i++) {
        Stop *stop = stops->pdata[i];
        Magnitude magnitude = magnitude_of(stop->text);
        unit = *unit ? unit : magnitude.unit;
        are_sizes &= isfinite(magnitude.size) && (!*magnitude.unit || g_str_equal(magnitude.unit, unit));
        stop->size = magnitude.size;
    }
    if (are_sizes)
        g_ptr_array_sort(stops, by_size);
    for (guint i = 0; i < stops->len; i++) {
        Stop *stop = stops->pdata[i];
        stop->place = i;
        stop->size = are_sizes ? stop->size : NAN;
    }
}

/* What differs among the variants that are plotted, besides their parameters. */
typedef struct {
    bool name, testbed;
} Differing;

static char *label_of(const Variant *variant, const char *across, Differing differing)
{
    GString *label = g_string_new(differing.name ? variant->pattern->str : NULL);
    for (guint i = 0; i < variant->parameters->len; i++) {
        const char *name = variant->parameters->pdata[i];
        if (!g_str_equal(name, across))
            g_string_append_printf(label, " %s=%s", name, value_of(variant, name));
    }
    if (differing.testbed)
        g_string_append_printf(label, " %s", variant->series->testbed);
    return g_strchug(g_string_free(label, false));
}

/* Variants may be measured one after another. So one is old only once the newest has two results from its place on. */
static bool is_left_behind(Db *db, HistoryKey history, const Family *family, const Family *newest)
{
    int64_t position = family->newest->place.position;
    size_t since = 0;
    for (guint i = 0; position < newest->newest->place.position && i < newest->series->len; i++) {
        history.series = IDS(newest->series)[i];
        g_autoptr(Points) points = points_after(db, history, PLACE_BEFORE(position), 2);
        since += points->count;
    }
    return since >= 2;
}

/* A table from each testbed to the Family that was measured on it last. */
static GHashTable *newest_by_testbed(const GPtrArray *variants)
{
    GHashTable *newest = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < variants->len; i++) {
        const Variant *variant = variants->pdata[i];
        const Family *known = g_hash_table_lookup(newest, variant->series->testbed);
        if (!known || known->newest->place.position < variant->family->newest->place.position)
            g_hash_table_insert(newest, (char *)variant->series->testbed, (Family *)variant->family);
    }
    return newest;
}

static int by_stop(const void *one, const void *other)
{
    return (int)((const CurvePoint *)one)->stop->place - (int)((const CurvePoint *)other)->stop->place;
}

static void trace_curves(Db *db, HistoryKey branch, Scaling *scaling)
{
    g_autoptr(GPtrArray) plotted = g_ptr_array_new();
    Differing differing = {0};
    for (guint i = 0; i < scaling->variants->len; i++) {
        Variant *variant = scaling->variants->pdata[i];
        if (!value_of(variant, scaling->across))
            continue;
        const Variant *first = plotted->len ? plotted->pdata[0] : variant;
        g_ptr_array_add(plotted, variant);
        differing.name |= !g_string_equal(variant->pattern, first->pattern);
        differing.testbed |= !g_str_equal(variant->series->testbed, first->series->testbed);
    }
    scaling->left_out = scaling->variants->len - plotted->len;

    g_autoptr(GHashTable) newest = newest_by_testbed(plotted);
    g_autoptr(GHashTable) stops = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) curves = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < plotted->len; i++) {
        const Variant *variant = plotted->pdata[i];
        const char *text = value_of(variant, scaling->across);
        Stop *stop = g_hash_table_lookup(stops, text);
        if (!stop) {
            g_ptr_array_add(scaling->stops, stop = g_memdup2(&(Stop){text}, sizeof(Stop)));
            g_hash_table_insert(stops, (char *)text, stop);
        }
        g_autofree char *label = label_of(variant, scaling->across, differing);
        Curve *curve = g_hash_table_lookup(curves, label);
        if (!curve) {
            Curve fresh = {g_steal_pointer(&label), g_array_new(false, false, sizeof(CurvePoint))};
            g_ptr_array_add(scaling->curves, curve = g_memdup2(&fresh, sizeof fresh));
            g_hash_table_insert(curves, curve->label, curve);
        }
        bool old = is_left_behind(db, branch, variant->family, g_hash_table_lookup(newest, variant->series->testbed));
        g_array_append_vals(curve->points, &(CurvePoint){variant->family, stop, old}, 1);
    }
    order_stops(scaling->stops);
    for (guint i = 0; i < scaling->curves->len; i++)
        g_array_sort(((Curve *)scaling->curves->pdata[i])->points, by_stop);
}

static void curve_free(Curve *curve)
{
    g_free(curve->label);
    g_array_unref(curve->points);
    g_free(curve);
}

Scaling *scaling_find(Db *db, int64_t project, int64_t branch, const Families *families, ScalingChoice choice)
{
    Scaling *scaling = g_new(Scaling, 1);
    *scaling = (Scaling){.name = g_strdup(choice.name),
                         .metrics = g_ptr_array_new(),
                         .units = g_ptr_array_new(),
                         .parameters = g_ptr_array_new(),
                         .stops = g_ptr_array_new_with_free_func(g_free),
                         .curves = g_ptr_array_new_with_free_func((GDestroyNotify)curve_free),
                         .variants = g_ptr_array_new_with_free_func((GDestroyNotify)variant_free)};
    choose_variants(scaling, families, choice);
    blank_out_values(scaling->variants);
    adopt_arguments(scaling->variants);
    choose_parameter(scaling, choice.across);
    if (scaling->across)
        trace_curves(db, (HistoryKey){.project = project, .branch = branch}, scaling);
    return scaling;
}

void scaling_free(Scaling *scaling)
{
    if (!scaling)
        return;
    GPtrArray *lists[] = {scaling->metrics, scaling->units,  scaling->parameters,
                          scaling->stops,   scaling->curves, scaling->variants};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_ptr_array_unref(lists[i]);
    g_free(scaling->name);
    g_free(scaling);
}
