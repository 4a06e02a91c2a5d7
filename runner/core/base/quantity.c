/* Figures as people read them. */
#include "core/base/quantity.h"
#include "core/base/unit.h"
#include <math.h>
#include <stdio.h>
#include <string.h>

Quantity quantity_format(double value, const char *unit)
{
    static const char *const times[] = {"ns", "µs", "ms", "s", NULL};
    static const char *const sizes[] = {"B", "KiB", "MiB", "GiB", "TiB", NULL};
    Quantity quantity = {"-"};
    if (!isfinite(value))
        return quantity;

    const char *const *steps = is_time(unit) ? times : strcmp(unit, "bytes") == 0 ? sizes : NULL;
    if (steps) {
        double factor = steps == times ? 1000 : 1024;
        for (; steps[1] && fabs(value) >= 999.5; steps++)
            value /= factor;
        unit = *steps;
    }
    double size = fabs(value);
    int decimals = size >= 99.95 || size == 0 || steps == sizes ? 0 : size >= 9.995 ? 1 : 2;
    if (strcmp(unit, "fps") == 0 && size >= 1 && size < 999.995) /* 29.97 is not 30 */
        snprintf(quantity.text, sizeof quantity.text, "%g", round(value * 100) / 100);
    else if (size >= 1e15 || (size > 0 && size < 0.9995))
        snprintf(quantity.text, sizeof quantity.text, "%.3g", value);
    else
        snprintf(quantity.text, sizeof quantity.text, "%.*f", !steps && value == floor(value) ? 0 : decimals, value);

    /* A long unit is cut between characters, never inside one. */
    size_t used = strlen(quantity.text), length = strnlen(unit, sizeof quantity.text - used - 2);
    while (length && (unit[length] & 0xC0) == 0x80)
        length--;
    if (length)
        snprintf(quantity.text + used, sizeof quantity.text - used, " %.*s", (int)length, unit);
    return quantity;
}
