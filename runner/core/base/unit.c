/* Known units, and conversion to the stored ones. */
#include "core/base/unit.h"
#include <float.h>
#include <glib.h>
#include <math.h>

static const struct {
    Unit unit;
    bool exact_case; /* "Mb" may be megabits */
    const char *names[8];
} units[] = {
    {{"ns", 1}, false, {"ns", "nsec", "nanosecond", "nanoseconds"}},
    {{"ns", 1e3}, false, {"us", "µs", "μs", "usec", "microsecond", "microseconds"}},
    {{"ns", 1e6}, false, {"ms", "msec", "millisecond", "milliseconds"}},
    {{"ns", 1e9}, false, {"s", "sec", "secs", "second", "seconds"}},
    {{"ns", 60e9}, false, {"min", "minute", "minutes"}},
    {{"ns", 1e-3}, false, {"ps", "picosecond", "picoseconds"}},
    {{"bytes", 1}, false, {"bytes", "byte"}},
    {{"bytes", 1}, true, {"B"}},
    {{"bytes", 1e3}, true, {"kB", "KB"}},
    {{"bytes", 1e6}, true, {"MB"}},
    {{"bytes", 1e9}, true, {"GB"}},
    {{"bytes", 0x1p10}, false, {"KiB"}},
    {{"bytes", 0x1p20}, false, {"MiB"}},
    {{"bytes", 0x1p30}, false, {"GiB"}},
};

const Unit *unit_find(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        for (const char *const *known = units[i].names; *known; known++)
            if ((units[i].exact_case ? strcmp(name, *known) : g_ascii_strcasecmp(name, *known)) == 0)
                return &units[i].unit;
    return NULL;
}

double unit_convert(const Unit *unit, double value)
{
    if (unit->factor == 1)
        return value;
    /* The product is off by a rounding or two; a short decimal that close is what the text said. */
    double product = value * unit->factor, decimal = rint(product * 1000) / 1000;
    return fabs(product) < 1e12 && fabs(decimal - product) <= fabs(product) * DBL_EPSILON ? decimal : product;
}
