/* tailmark-server: options, start-up and a clean stop. */
#include "api/dispatch.h"
#include "jobs.h"
#include "log.h"
#include <locale.h>
#include <malloc.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>

typedef struct {
    char *db, *listen, *url, *tls_certificate, *tls_key;
    int request_seconds;
    gboolean public_read, version;
} Options;

static void options_clear(Options *options)
{
    g_free(options->db);
    g_free(options->listen);
    g_free(options->url);
    g_free(options->tls_certificate);
    g_free(options->tls_key);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static bool parse_options(Options *options, int argc, char **argv, GError **error)
{
    const GOptionEntry entries[] = {
        {"db", 0, 0, G_OPTION_ARG_FILENAME, &options->db, "A SQLite file or a postgresql:// URL (tailmark.db)", "DB"},
        {"listen", 0, 0, G_OPTION_ARG_STRING, &options->listen, "Where to listen (127.0.0.1:8080)", "HOST:PORT"},
        {"url", 0, 0, G_OPTION_ARG_STRING, &options->url, "Where people reach the server, if through a proxy", "URL"},
        {"public-read", 0, 0, G_OPTION_ARG_NONE, &options->public_read, "Let anyone read, with no token"},
        {"tls-cert", 0, 0, G_OPTION_ARG_FILENAME, &options->tls_certificate, "Serve HTTPS with this PEM chain", "FILE"},
        {"tls-key", 0, 0, G_OPTION_ARG_FILENAME, &options->tls_key, "The certificate's PEM key", "FILE"},
        {"request-timeout", 0, 0, G_OPTION_ARG_INT, &options->request_seconds, "For a client to send a request (120)",
         "SECONDS"},
        {"version", 0, 0, G_OPTION_ARG_NONE, &options->version, "Print the version"},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, "Stores latency results, and serves their API and dashboard.");
    g_option_context_set_description(context, "Example:\n  tailmark-server --db results.db --listen 127.0.0.1:8080\n");
    g_option_context_add_main_entries(context, entries, NULL);
    options->request_seconds = 120;
    if (!g_option_context_parse(context, &argc, &argv, error))
        return false;
    if (argc > 1)
        return fail(error, ERROR_INVALID, "there is an argument with no option before it (see --help)");
    return options->request_seconds > 0 || fail(error, ERROR_INVALID, "--request-timeout: must be at least 1");
}

/* Gives the URL with no slash at its end, and its path. */
static char *split_url(const char *url, char **path, GError **error)
{
    g_autofree char *trimmed = g_strdup(url);
    while (g_str_has_suffix(trimmed, "/"))
        trimmed[strlen(trimmed) - 1] = '\0';
    if (!g_regex_match_simple("^https?://[][A-Za-z0-9.:_-]+(/[A-Za-z0-9._~-]+)*$", trimmed, G_REGEX_DOLLAR_ENDONLY,
                              0)) {
        g_set_error(error, TAILMARK_ERROR, ERROR_INVALID, "--url: expected a URL such as https://example.org/tailmark");
        return NULL;
    }
    *path = g_strdup(strchrnul(strstr(trimmed, "//") + 2, '/'));
    return g_steal_pointer(&trimmed);
}

static bool serve(const Options *options, const sigset_t *stop_signals, GError **error)
{
    g_autoptr(Store) store = store_open(options->db ? options->db : "tailmark.db", error);
    if (!store)
        return false;
    g_autofree char *base_path = NULL;
    g_autofree char *url = NULL;
    App app = {.store = store, .public_read = options->public_read, .admin_token = g_getenv("TAILMARK_ADMIN_TOKEN")};
    HttpOptions http_options = {.listen = options->listen ? options->listen : "127.0.0.1:8080",
                                .tls_certificate = options->tls_certificate,
                                .tls_key = options->tls_key,
                                .request_seconds = options->request_seconds};
    g_autoptr(HttpServer) http = http_listen(&http_options, error);
    url = http ? split_url(options->url ? options->url : http_url(http), &base_path, error) : NULL;
    if (!url)
        return false;
    app.url = url;
    app.base_path = base_path;
    HttpHandlers handlers = dispatch_handlers(&app);
    if (!http_serve(http, &handlers, error))
        return false;
    jobs_start(&app);
    printf("tailmark-server is listening on %s\n", http_url(http));
    fflush(stdout);

    while (sigtimedwait(stop_signals, NULL, &(struct timespec){.tv_sec = 1}) < 0)
        http_sweep(http);
    log_line("stopping");
    jobs_stop();
    return true;
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a write past a file size limit fails like any other */
    sigset_t stop_signals;
    sigemptyset(&stop_signals);
    sigaddset(&stop_signals, SIGTERM);
    sigaddset(&stop_signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, &stop_signals, NULL);

    /* Few arenas bound memory with a thread for each connection. The thresholds keep a usual request's buffers from
     * being mapped and faulted in afresh each time. */
    mallopt(M_ARENA_MAX, 4);
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    mallopt(M_TRIM_THRESHOLD, 4 << 20);

    g_auto(Options) options = {0};
    g_autoptr(GError) error = NULL;
    if (parse_options(&options, argc, argv, &error) && options.version)
        puts("tailmark-server " TAILMARK_VERSION);
    else if (!error && sodium_init() < 0)
        g_set_error(&error, TAILMARK_ERROR, ERROR_INTERNAL, "libsodium cannot start");
    else if (!error)
        serve(&options, &stop_signals, &error);
    if (error)
        fprintf(stderr, "tailmark-server: %s\n", error->message);
    return error ? 2 : 0;
}
