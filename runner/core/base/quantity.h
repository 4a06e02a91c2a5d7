/* Figures as people read them. libc and libm only. */
#pragma once

typedef struct {
    char text[64];
} Quantity;

/* Three significant digits in a fitting unit: "1.04 ms", "80.0 KiB", "12.5 req/s". NAN gives "-". */
Quantity quantity_format(double value, const char *unit);
