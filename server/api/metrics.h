/* The service's own figures, in Prometheus' text format. Safe on any thread. */
#pragma once
#include "api/request.h"

/* `route` is NULL for a request that matched none. */
void metrics_count_request(const Route *route, int status, double seconds);

/* Appends what this process has counted. It names no project. */
void metrics_append_process(GString *out);

/* Appends the lines that open a metric; and one sample, whose `labels` are without braces and may be NULL. */
void metric_begin(GString *out, const char *name, const char *type, const char *help);
void metric_sample(GString *out, const char *name, const char *labels, double value);
/* Both, for a metric with one sample. */
void metric_single(GString *out, const char *name, const char *type, const char *help, double value);
/* Adds one to a list of labels. */
void metric_label(GString *labels, const char *name, const char *value);
