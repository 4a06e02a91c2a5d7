/* The result that another is shown beside, unless the reader names one. */
#pragma once
#include "api/request.h"
#include "store/history/runs.h"

typedef struct {
    const RunRow *row;
    int64_t series, result;
    size_t reach; /* points to look through, in each history */
    bool (*fits)(Db *db, int64_t project, const Point *point, int wanted);
    int wanted;
} BaselineSearch;

/* The nearest earlier result that fits and was not overridden, or 0. A long-lived history is its own baseline. Any
 * other branch is set against the default one, where it can be. */
int64_t usual_baseline(const Request *request, const BaselineSearch *search);
