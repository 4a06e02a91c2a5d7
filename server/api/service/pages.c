/* What needs no project: the dashboard's files, the runner, CI jobs, the API's own documents and the health checks. */
#include "api/encode.h"
#include "api/request.h"
#include "base/embedded.h"
#include "core/model/ci_jobs.h"

#define PAGE_POLICY                                                                                                    \
    "default-src 'self'; img-src 'self' data: blob:; object-src 'none'; base-uri 'self'; form-action 'self'; "         \
    "frame-ancestors 'none'"

static const char *const types[][2] = {
    {".js", "text/javascript; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".svg", "image/svg+xml"},
    {".json", "application/json"},
    {".woff2", "font/woff2"},
    {".gz", "application/gzip"},
};

static const EmbeddedFile *find_file(const EmbeddedFile *table, const char *path, GError **error)
{
    for (const EmbeddedFile *file = table; file->path; file++)
        if (g_str_equal(file->path, path))
            return file;
    g_set_error(error, TAILMARK_ERROR, ERROR_NOT_FOUND, "path: there is no such file");
    return NULL;
}

static bool send_file(Request *request, const EmbeddedFile *table, const char *path, GError **error)
{
    const EmbeddedFile *file = find_file(table, path, error);
    if (!file)
        return false;
    reply_header(request->exchange, "Vary", "Accept-Encoding");
    if (reply_if_unchanged(request->exchange, file->etag))
        return true;
    const char *type = "text/plain; charset=utf-8";
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (g_str_has_suffix(path, types[i][0]))
            type = types[i][1];
    bool gzipped = exchange_accepts_gzip(request->exchange) && file->gzipped_size && file->gzipped_size < file->size;
    if (gzipped)
        reply_header(request->exchange, "Content-Encoding", "gzip");
    reply_static(request->exchange, 200, type, gzipped ? file->gzipped : file->data,
                 gzipped ? file->gzipped_size : file->size);
    return true;
}

static bool get_asset(Request *request, GError **error)
{
    g_autofree char *path = g_strconcat("web/", request->rest, NULL);
    return send_file(request, embedded_files, path, error);
}

static bool get_openapi(Request *request, GError **error)
{
    return send_file(request, embedded_files, "schema/openapi.json", error);
}

static bool get_run_schema(Request *request, GError **error)
{
    return send_file(request, embedded_files, "schema/run.schema.json", error);
}

static bool get_installer(Request *request, GError **error)
{
    return send_file(request, embedded_runner, "served/install.sh", error);
}

static bool get_runner(Request *request, GError **error)
{
    return send_file(request, embedded_runner, "served/runner.tar.gz", error);
}

static bool get_ci_jobs(Request *request, GError **error)
{
    CiJob job = CI_JOB_EXAMPLE;
    const char *server = query_text(request, "server"), *branch = query_text(request, "branch");
    job.server = server ? server : job.server;
    job.branch = branch ? branch : job.branch;
    job.project = query_text(request, "project");
    JsonWriter *out = &request->out;
    json_begin_object(out, NULL);
    json_begin_array(out, "jobs");
    for (const CiService *service = ci_services; service->name; service++) {
        g_autofree char *text = ci_job_text(service, job, error);
        if (!text)
            return false;
        json_begin_object(out, NULL);
        json_string(out, "name", service->name);
        json_string(out, "title", service->title);
        json_string(out, "path", service->path);
        json_string(out, "secrets", service->secrets);
        json_string(out, "text", text);
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
    return true;
}

/* Every page is the same file, which holds no data; its script reads the URL. */
static bool get_page(Request *request, GError **error)
{
    const EmbeddedFile *file = find_file(embedded_files, "web/index.html", error);
    if (!file)
        return false;
    g_autofree char *base = g_strdup_printf("<base href=\"%s/\"", request->app->base_path);
    g_string_replace(g_string_append(reply_text(request, "text/html; charset=utf-8", NULL), file->data),
                     "<base href=\"/\"", base, 1);
    reply_header(request->exchange, "Content-Security-Policy", PAGE_POLICY);
    return true;
}

static bool get_health(Request *request, GError **error)
{
    json_raw(&request->out, NULL, "{\"status\":\"ok\"}");
    return true;
}

static bool get_readiness(Request *request, GError **error)
{
    project_free(project_load(request->db, 0));
    return get_health(request, error);
}

static bool get_doubts(Request *request, GError **error)
{
    json_begin_object(&request->out, NULL);
    advice_encode(&request->out, "doubts", ~0U);
    json_int(&request->out, "few_rounds_below", P95_FEWEST_SAMPLES);
    json_end_object(&request->out);
    return true;
}

const Route page_routes[] = {
    {"GET", "/", ACCESS_ANYONE, NO_TRANSACTION, get_page},
    {"GET", "/signin", ACCESS_ANYONE, NO_TRANSACTION, get_page},
    {"GET", "/access", ACCESS_ANYONE, NO_TRANSACTION, get_page},
    {"GET", "/account", ACCESS_ANYONE, NO_TRANSACTION, get_page},
    {"GET", "/activity", ACCESS_ANYONE, NO_TRANSACTION, get_page},
    {"GET", "/projects/*", ACCESS_ANYONE, NO_TRANSACTION, get_page},
    {"GET", "/assets/*", ACCESS_ANYONE, NO_TRANSACTION, get_asset},
    {"GET", "/install.sh", ACCESS_ANYONE, NO_TRANSACTION, get_installer},
    {"GET", "//install.sh", ACCESS_ANYONE, NO_TRANSACTION, get_installer}, /* after an address that ends in a slash */
    {"GET", "/runner.tar.gz", ACCESS_ANYONE, NO_TRANSACTION, get_runner},
    {"GET", "/healthz", ACCESS_ANYONE, NO_TRANSACTION, get_health},
    {"GET", "/readyz", ACCESS_ANYONE, IN_READ, get_readiness},
    {"GET", "/api/v1/ci-jobs", ACCESS_ANYONE, NO_TRANSACTION, get_ci_jobs},
    {"GET", "/api/v1/doubts", ACCESS_ANYONE, NO_TRANSACTION, get_doubts},
    {"GET", "/api/v1/openapi.json", ACCESS_ANYONE, NO_TRANSACTION, get_openapi},
    {"GET", "/api/v1/run.schema.json", ACCESS_ANYONE, NO_TRANSACTION, get_run_schema},
    {0},
};
