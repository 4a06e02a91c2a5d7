/* Query parameters, cursors, and what an edit's sender saw. */
#include "api/request.h"
#include "core/base/limits.h"
#include "store/history/branches.h"

const char *query_text(const Request *request, const char *name)
{
    return exchange_query(request->exchange, name);
}

bool query_int(const Request *request, const char *name, int64_t low, int64_t high, int64_t *out, GError **error)
{
    const char *text = query_text(request, name);
    return !text || g_ascii_string_to_signed(text, 10, low, high, out, NULL) ||
           fail(error, ERROR_INVALID, "%s: must be a whole number from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT, name,
                low, high);
}

bool query_number(const Request *request, const char *name, double low, double high, double *out, GError **error)
{
    const char *text = query_text(request, name);
    if (!text)
        return true;
    char *end;
    double value = g_ascii_strtod(text, &end);
    if (*end || !(value >= low && value <= high))
        return fail(error, ERROR_INVALID, "%s: must be a number from %g to %g", name, low, high);
    *out = value;
    return true;
}

bool query_choice(const Request *request, const char *name, const char *const *words, int *out, GError **error)
{
    g_autoptr(cJSON) object = NULL;
    json_set_string(&object, name, query_text(request, name));
    return field_choice(object, name, words, out, error);
}

bool query_bool(const Request *request, const char *name, bool *out, GError **error)
{
    int choice = *out;
    bool ok = query_choice(request, name, (const char *[]){"false", "true", "0", "1", NULL}, &choice, error);
    *out = choice % 2;
    return ok;
}

bool query_time(const Request *request, const char *name, int64_t *out, GError **error)
{
    g_autofree char *text = g_strdup(query_text(request, name));
    if (!text)
        return true;
    /* The plus of "+02:00" arrives as a space unless it was escaped. */
    char *space = strrchr(text, ' ');
    if (space && space - text > (ptrdiff_t)strlen("2027-01-02"))
        *space = '+';
    return time_parse(text, out) ||
           fail(error, ERROR_INVALID, "%s: must be a date or a time such as 2027-01-02T07:00:00Z", name);
}

bool query_wants_csv(const Request *request, bool *csv, GError **error)
{
    int choice = 0;
    bool ok = query_choice(request, "format", (const char *[]){"json", "csv", NULL}, &choice, error);
    *csv = choice;
    return ok;
}

const char *query_branch(const Request *request)
{
    return branch_meant(request->db, request->project, query_text(request, "branch"));
}

int64_t query_branch_id(const Request *request)
{
    return branch_find(request->db, request->project->id, query_branch(request));
}

bool query_page_up_to(const Request *request, int64_t usual, int64_t most, Page *page, GError **error)
{
    const char *cursor = query_text(request, "cursor");
    *page = (Page){.limit = usual, .has_cursor = cursor != NULL};
    g_auto(GStrv) parts = g_strsplit(cursor ? cursor : "", ".", CURSOR_PARTS);
    for (size_t i = 0; parts[i]; i++)
        if (!g_ascii_string_to_signed(parts[i], 10, INT64_MIN, INT64_MAX, &page->cursor[i], NULL))
            return fail(error, ERROR_INVALID, "cursor: must be the `next` of an earlier reply");
    return query_int(request, "limit", 1, most, &page->limit, error);
}

bool query_page(const Request *request, Page *page, GError **error)
{
    return query_page_up_to(request, DEFAULT_LIST, LIMIT_LIST, page, error);
}

void reply_next(Request *request, const int64_t *parts, size_t count)
{
    g_autoptr(GString) cursor = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(cursor, "%s%" G_GINT64_FORMAT, i ? "." : "", parts[i]);
    if (!request->text) {
        json_string(&request->out, "next", count ? cursor->str : NULL);
    } else if (count) {
        g_autofree char *query = exchange_query_with(request->exchange, "cursor", cursor->str);
        g_autofree char *link =
            g_strdup_printf("<%s%s?%s>; rel=\"next\"", request->app->base_path, request->path, query);
        reply_header(request->exchange, "Link", link);
    }
}

void *page_step(Request *request, Page *page, const char *key, const GPtrArray *items, size_t parts)
{
    if (!page->written) {
        json_begin_object(&request->out, NULL);
        json_begin_array(&request->out, key);
    }
    if (page->written < MIN(items->len, page->limit))
        return items->pdata[page->written++];
    json_end_array(&request->out);
    reply_next(request, page->cursor, items->len > page->limit ? parts : 0);
    json_end_object(&request->out);
    return NULL;
}

bool not_found(const Request *request, const char *what, GError **error)
{
    return fail(error, ERROR_NOT_FOUND, "id: there is no %s %" G_GINT64_FORMAT "%s", what, request->id,
                request->project_name ? " in this project" : "");
}

char *page_path(const char *project, const char *kind, int64_t id)
{
    return g_strdup_printf("/projects/%s/%s/%" G_GINT64_FORMAT, project, kind, id);
}

bool check_unchanged(cJSON *body, const StoredField *fields, size_t count, GError **error)
{
    g_autoptr(cJSON) was = NULL;
    if (!field_object(body, "was", LIMIT_METADATA_BYTES, &was, error))
        return false;
    for (size_t i = 0; was && i < count; i++) {
        const char *key = fields[i].key, *now = fields[i].text ? fields[i].text : "",
                   *wanted = json_get_string(body, key);
        bool is_checked = json_get(was, key) && json_get(body, key);
        g_autofree char *seen = NULL;
        if (!field_text(was, key, LIMIT_METADATA_BYTES, &seen, error))
            return g_prefix_error(error, "was."), false;
        if (is_checked && !g_str_equal(now, seen ? seen : "") && !g_str_equal(now, wanted ? wanted : ""))
            return *now ? fail(error, ERROR_CONFLICT, "%s: has been changed meanwhile to '%s'", key, now)
                        : fail(error, ERROR_CONFLICT, "%s: has been removed meanwhile", key);
    }
    return !was || fields_all_read(was, error) || (g_prefix_error(error, "was."), false);
}
