/* Tells a report's rows apart where their labels do not. */
#pragma once
#include "core/report/report.h"

/* Gives each row, as its variant, its testbed if the report has several, and whatever else differs between the rows of
 * its label on that testbed. */
void report_name_variants(Report *report);
