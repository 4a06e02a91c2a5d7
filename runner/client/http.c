/* HTTP through libcurl: one attempt, and the policy for trying again. */
#include "client/http.h"
#include "core/report/render_text.h"
#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <dlfcn.h>
#include <errno.h>
#include <math.h>

#define CONNECT_SECONDS 5L
#define LEAST_SILENCE_SECONDS 10.0
#define STREAM_SILENCE_SECONDS 3600.0 /* a backup or an import takes long to answer */
#define FIRST_PAUSE_SECONDS 0.05
#define LONGEST_PAUSE_SECONDS 2.0
#define MOST_REPLY_BYTES (1u << 30)

#define CURL_FUNCTIONS(each)                                                                                           \
    each(easy_init) each(easy_cleanup) each(easy_reset) each(easy_setopt) each(easy_perform) each(easy_getinfo)        \
        each(easy_strerror) each(slist_append) each(slist_free_all)
#define DECLARE(name) __typeof__(curl_##name) *(name);
static struct {
    CURL_FUNCTIONS(DECLARE)
} curl;

struct Http {
    CURL *handle;
    char *ca_file;
    RetryLimits retry_limits;
    void (*on_wait)(const char *why);
};

/* One try at a request. */
typedef struct {
    CURL *handle;
    const HttpRequest *request;
    HttpReply *reply;
    CURLcode code;
    char problem[CURL_ERROR_SIZE];
    bool sent, downloaded;
    double retry_after;
} Attempt;

static bool load_curl(GError **error)
{
    static void *library;
    if (!library)
        library = dlopen("libcurl.so.4", RTLD_LAZY);
    if (!library)
        return fail(error, ERROR_INTERNAL, "talking to a server needs libcurl (package libcurl4): %s", dlerror());
#define LOAD(name) curl.name = dlsym(library, "curl_" #name);
    CURL_FUNCTIONS(LOAD)
    return true;
}

Http *http_new(const char *ca_file, GError **error)
{
    if (!load_curl(error))
        return NULL;
    CURL *handle = curl.easy_init();
    if (!handle) {
        (void)fail(error, ERROR_INTERNAL, "libcurl cannot start");
        return NULL;
    }
    Http *http = g_new(Http, 1);
    *http = (Http){.handle = handle, .ca_file = g_strdup(ca_file), .retry_limits = DEFAULT_RETRY_LIMITS};
    return http;
}

void http_free(Http *http)
{
    if (!http)
        return;
    curl.easy_cleanup(http->handle);
    g_free(http->ca_file);
    g_free(http);
}

void http_set_retry_limits(Http *http, RetryLimits retry_limits, void (*on_wait)(const char *why))
{
    http->retry_limits = retry_limits;
    http->on_wait = on_wait;
}

void http_reply_clear(HttpReply *reply)
{
    if (reply->body)
        g_string_free(reply->body, true);
    g_free(reply->location);
    *reply = (HttpReply){0};
}

static bool succeeded(const HttpReply *reply)
{
    return reply->status / 100 == 2;
}

bool http_is_loopback(const char *url)
{
    g_autofree char *host = NULL;
    if (!g_uri_split_network(url, G_URI_FLAGS_NONE, NULL, &host, NULL, NULL))
        return false;
    return g_ascii_strcasecmp(host, "localhost") == 0 || g_str_equal(host, "::1") ||
           (g_hostname_is_ip_address(host) && g_str_has_prefix(host, "127."));
}

char *http_bearer_header(const char *token, GError **error)
{
    for (const char *c = token; *c; c++)
        if (g_ascii_iscntrl(*c)) {
            (void)fail(error, ERROR_INVALID, "the token holds a line break or another control character");
            return NULL;
        }
    return g_strconcat("Authorization: Bearer ", token, NULL);
}

static int reply_status(CURL *handle)
{
    long status = 0;
    curl.easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
    return (int)status;
}

static size_t receive(char *bytes, size_t size, size_t length, void *context)
{
    Attempt *attempt = context;
    if (attempt->request->download && reply_status(attempt->handle) / 100 == 2) {
        attempt->downloaded = true;
        return fwrite(bytes, 1, length, attempt->request->download);
    }
    if (attempt->reply->body->len + length > MOST_REPLY_BYTES)
        return 0;
    g_string_append_len(attempt->reply->body, bytes, (gssize)length);
    return length;
}

static size_t receive_header(char *line, size_t size, size_t length, void *reply)
{
    static const char behind[] = "Tailmark-Analysis: behind";
    ((HttpReply *)reply)->is_behind |= length >= strlen(behind) && !g_ascii_strncasecmp(line, behind, strlen(behind));
    return length;
}

/* A request that moves no byte for this long is given up. */
static long silence_seconds(const Http *http, const HttpRequest *request)
{
    return lround(
        fmax(http->retry_limits.busy_seconds, request->download ? STREAM_SILENCE_SECONDS : LEAST_SILENCE_SECONDS));
}

static void set_connection(const Http *http, const HttpRequest *request)
{
    CURL *handle = http->handle;
    const char *url = request->url;
    curl.easy_setopt(handle, CURLOPT_URL, url);
    curl.easy_setopt(handle, CURLOPT_USERAGENT, "tailmark/" TAILMARK_VERSION);
    curl.easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
    curl.easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl.easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, silence_seconds(http, request));
    if (http_is_loopback(url))
        curl.easy_setopt(handle, CURLOPT_PROXY, "");
    else
        curl.easy_setopt(handle, CURLOPT_ACCEPT_ENCODING, "gzip");
    if (http->ca_file) {
        curl.easy_setopt(handle, CURLOPT_CAINFO, http->ca_file);
        curl.easy_setopt(handle, CURLOPT_CAPATH, NULL);
    }
}

static void try_once(const Http *http, Attempt *attempt)
{
    CURL *handle = http->handle;
    const HttpRequest *request = attempt->request;
    http_reply_clear(attempt->reply);
    attempt->reply->body = g_string_new(NULL);

    struct curl_slist *headers = NULL;
    for (char *const *line = request->headers; line && *line; line++)
        headers = curl.slist_append(headers, *line);
    set_connection(http, request);
    if (request->body || g_str_equal(request->method, "POST"))
        curl.easy_setopt(handle, CURLOPT_POSTFIELDS, request->body ? request->body : "");
    curl.easy_setopt(handle, CURLOPT_CUSTOMREQUEST, request->method);
    curl.easy_setopt(handle, CURLOPT_HTTPHEADER, headers);
    curl.easy_setopt(handle, CURLOPT_HEADERFUNCTION, receive_header);
    curl.easy_setopt(handle, CURLOPT_HEADERDATA, attempt->reply);
    curl.easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive);
    curl.easy_setopt(handle, CURLOPT_WRITEDATA, attempt);
    curl.easy_setopt(handle, CURLOPT_ERRORBUFFER, attempt->problem);
    attempt->code = curl.easy_perform(handle);

    long sent = 0;
    curl_off_t retry_after = 0;
    char *location = NULL;
    curl.easy_getinfo(handle, CURLINFO_REQUEST_SIZE, &sent);
    curl.easy_getinfo(handle, CURLINFO_RETRY_AFTER, &retry_after);
    curl.easy_getinfo(handle, CURLINFO_REDIRECT_URL, &location);
    attempt->sent = sent > 0;
    attempt->retry_after = (double)retry_after;
    attempt->reply->status = reply_status(handle);
    attempt->reply->location = g_strdup(location);
    if (attempt->code == CURLE_OK)
        g_snprintf(attempt->problem, sizeof attempt->problem, "the server answered %d", attempt->reply->status);
    else if (attempt->code == CURLE_WRITE_ERROR && attempt->downloaded)
        g_snprintf(attempt->problem, sizeof attempt->problem, "cannot write the reply: %s", g_strerror(errno));
    else if (!attempt->problem[0])
        g_strlcpy(attempt->problem, curl.easy_strerror(attempt->code), sizeof attempt->problem);
    curl.easy_reset(handle);
    curl.slist_free_all(headers);
}

static bool is_passing_fault(CURLcode code)
{
    switch (code) {
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_CONNECT:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_SEND_ERROR:
    case CURLE_SEND_FAIL_REWIND:
    case CURLE_RECV_ERROR:
    case CURLE_PARTIAL_FILE:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
        return true;
    default:
        return false;
    }
}

static bool is_worth_repeating(const Attempt *attempt)
{
    if (attempt->code != CURLE_OK)
        return is_passing_fault(attempt->code) && !attempt->downloaded &&
               (attempt->request->repeatable || !attempt->sent);
    int status = attempt->reply->status;
    /* GitHub reports its secondary rate limit as 403 with Retry-After. */
    if (status == 429 || status == 503 || (status == 403 && attempt->retry_after > 0))
        return true;
    return attempt->request->repeatable && (status == 502 || status == 504);
}

static bool fail_attempt(const Attempt *attempt, GError **error)
{
    if (attempt->code == CURLE_PEER_FAILED_VERIFICATION)
        return fail(error, ERROR_INTERNAL,
                    "the server's certificate is not trusted (%s); for a private authority, give --ca-file",
                    attempt->problem);
    if (is_passing_fault(attempt->code))
        return fail(error, ERROR_UNAVAILABLE, "cannot reach the server: %s", attempt->problem);
    return fail(error, ERROR_INTERNAL, "the request failed: %s", attempt->problem);
}

static double seconds_now(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

bool http_send(Http *http, const HttpRequest *request, HttpReply *reply, GError **error)
{
    double first_failure = NAN, pause = FIRST_PAUSE_SECONDS;
    bool was_there = false, has_noted = false;
    for (;;) {
        Attempt attempt = {.handle = http->handle, .request = request, .reply = reply};
        double started = seconds_now();
        try_once(http, &attempt);
        was_there |= attempt.sent;
        if (isnan(first_failure))
            first_failure = attempt.code == CURLE_OPERATION_TIMEDOUT ? started : seconds_now();

        double limit = was_there ? http->retry_limits.busy_seconds : http->retry_limits.unreachable_seconds;
        double waited = seconds_now() - first_failure, left = limit - waited;
        if (!is_worth_repeating(&attempt) || left <= 0 || attempt.retry_after > left)
            return attempt.code == CURLE_OK || fail_attempt(&attempt, error);

        /* Jitter keeps the jobs that one restart interrupted from returning together. */
        double wait = fmin(left, attempt.retry_after + pause * g_random_double_range(0.5, 1));
        if (http->on_wait && !has_noted && waited + wait >= 1) {
            http->on_wait(attempt.problem);
            has_noted = true;
        }
        g_usleep((gulong)(wait * G_USEC_PER_SEC));
        pause = fmin(2 * pause, LONGEST_PAUSE_SECONDS);
    }
}

static void fail_reply(const HttpReply *reply, const cJSON *problem, GError **error)
{
    const cJSON *detail = json_get(problem, "detail");
    if (!detail)
        detail = json_get(problem, "message");
    g_autofree char *said = reply->location ? g_strdup(reply->location) : detail ? json_display(detail) : NULL;
    g_autofree char *text = terminal_text(said);
    if (reply->location)
        (void)fail(error, reply->status, "the server redirects to %s, which is not followed: give its own address",
                   text);
    else if (*text)
        (void)fail(error, reply->status, "%s (HTTP %d)", text, reply->status);
    else
        (void)fail(error, reply->status, "the server answered HTTP %d", reply->status);
}

cJSON *http_reply_json(const HttpReply *reply, GError **error)
{
    if (succeeded(reply) && reply->body->len == 0)
        return cJSON_CreateObject();
    g_autoptr(cJSON) json = json_parse(reply->body->str, reply->body->len, JSON_UNBOUNDED, NULL);
    if (!succeeded(reply)) {
        fail_reply(reply, json, error);
        return NULL;
    }
    if (!json)
        (void)fail(error, ERROR_INTERNAL, "the reply is not JSON: is the server's address right?");
    return g_steal_pointer(&json);
}
