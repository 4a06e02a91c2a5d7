/* CSV cells that spreadsheets and pandas both read as they were meant. */
#pragma once
#include <glib.h>

/* Each appends one cell and a comma. Text that a spreadsheet would run as a formula gets a leading apostrophe.
 * NULL and NAN give an empty cell. */
void csv_text(GString *out, const char *text);
void csv_number(GString *out, double value);
/* Turns the last comma into the end of the row. */
void csv_end_row(GString *out);
