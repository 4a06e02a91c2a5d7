/* What the units in other tools' files mean, and which way a figure improves. */
#include "core/base/limits.h"
#include "core/base/text.h"
#include "import/reader/internal.h"

/* JMH's units, and sizes spelled out, which a run document has no need of. */
static const struct {
    const char *name;
    Unit unit;
} more_units[] = {
    {"hr", {"ns", 3600e9}},        {"hours", {"ns", 3600e9}},     {"day", {"ns", 86400e9}},
    {"kilobytes", {"bytes", 1e3}}, {"megabytes", {"bytes", 1e6}}, {"gigabytes", {"bytes", 1e9}},
};

static const Unit *find_unit(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(more_units); i++)
        if (g_ascii_strcasecmp(name, more_units[i].name) == 0)
            return &more_units[i].unit;
    return unit_find(name);
}

static bool means_call(const char *word)
{
    static const char *const words[] = {"op", "ops", "iter", "iters", "iteration", "iterations", "call", NULL};
    g_autofree char *lower = g_ascii_strdown(word, -1);
    return g_strv_contains(words, g_strstrip(lower));
}

static Scale *scale_new(const char *written)
{
    g_autofree char *above = g_strstrip(g_strdup(written));
    char *slash = strrchr(above, '/');
    Scale *scale = g_new0(Scale, 1);
    if (slash && means_call(slash + 1)) {
        *slash = '\0';
    } else if (slash) {
        g_autofree char *counted = g_strndup(above, slash - above);
        const Unit *below = find_unit(slash + 1 + strspn(slash + 1, " "));
        scale->per = means_call(counted) && unit_is_time(below) ? below : NULL;
    }
    scale->known = find_unit(g_strchomp(above));
    scale->unit = fit_name(g_strdup(scale->known ? scale->known->stored : above), LIMIT_LABEL_BYTES);
    text_fill(&scale->unit, "count");
    if (scale->per || unit_is_time(scale->known))
        scale->main_metric = g_strdup("time");
    else
        scale->main_metric = g_strdup(scale->known ? "size" : scale->unit);
    return scale;
}

const Scale *scale_find(Import *import, const char *unit)
{
    Scale *scale = g_hash_table_lookup(import->scales, unit);
    if (!scale)
        g_hash_table_insert(import->scales, g_strdup(unit), scale = scale_new(unit));
    return scale;
}

void scale_free(Scale *scale)
{
    g_free(scale->unit);
    g_free(scale->main_metric);
    g_free(scale);
}

Better scale_guess_better(const char *benchmark, const char *metric, const char *unit, bool *is_guess)
{
    static const char *const costs[] = {"allocs", "allocs_per_iter", "cycles", "instructions", NULL};
    static const char *const bad[] = {"alloc", "allocs", "churn",  "dropped", "error",  "errors",
                                      "fail",  "faults", "failed", "miss",    "misses", NULL};
    static const char *const good[] = {"accuracy", "bandwidth", "coverage", "flops", "gflops",     "fps",   "hit",
                                       "hits",     "hz",        "iops",     "qps",   "rps",        "score", "speedup",
                                       "tps",      "mbps",      "gbps",     "ipc",   "throughput", NULL};
    *is_guess = false;
    g_autofree char *name = g_ascii_strdown(metric, -1);
    if (is_time(unit) || g_str_equal(unit, "bytes") || g_strv_contains(costs, unit) || g_strv_contains(costs, name))
        return BETTER_LOWER;
    /* A share says nothing of what it is a share of. */
    bool is_share = g_str_equal(unit, "%") || g_ascii_strcasecmp(unit, "percent") == 0;
    g_autofree char *text = g_strjoin(" ", metric, unit, is_share ? benchmark : NULL, NULL);
    g_autofree char *lower = g_ascii_strdown(text, -1);
    g_auto(GStrv) words = g_strsplit_set(lower, " -_./:()", -1);
    const char *slash = strrchr(unit, '/');
    bool is_rate = (slash && unit_is_time(find_unit(slash + 1))) || g_str_equal(unit, "fps"), higher = is_rate;
    *is_guess = true;
    for (char **word = words; *word; word++) {
        if (g_strv_contains(bad, *word))
            return BETTER_LOWER;
        higher |=
            g_strv_contains(good, *word) || (g_str_equal(*word, "per") && word[1] && unit_is_time(find_unit(word[1])));
    }
    *is_guess = !is_rate;
    return higher ? BETTER_HIGHER : BETTER_LOWER;
}
