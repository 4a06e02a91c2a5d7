/* The server's log, on standard error. */
#pragma once
#include <glib.h>

/* Writes the time and one line. Control characters become spaces, so nobody's text can forge a line. */
void log_line(const char *format, ...) G_GNUC_PRINTF(1, 2);
