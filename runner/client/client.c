/* Calls to a Tailmark server's API. */
#include "client/client.h"
#include "core/base/text.h"
#include "core/model/run.h"

#define PAGE_ITEMS 10000
#define HTTP_CREATED 201

struct Client {
    Http *http;
    char *server; /* with no closing / */
    char *project_path;
    char *authorization;
    const char *token_advice;
    int last_status;
};

static char *normalise_server(const char *given, GError **error)
{
    g_autofree char *text = g_strstrip(g_strdup(given));
    g_autofree char *plain = g_strconcat("http://", text, NULL);
    const char *scheme = strstr(text, "://") ? "" : http_is_loopback(plain) ? "http://" : "https://";
    g_autofree char *server = g_strconcat(scheme, text, NULL);
    for (size_t end = strlen(server); end > 0 && server[end - 1] == '/'; end--)
        server[end - 1] = '\0';

    /* The address is not repeated in these messages, since it may hold a password. */
    g_autoptr(GUri) uri = g_uri_parse(server, G_URI_FLAGS_ENCODED, NULL);
    if (!uri || !g_strv_contains((const char *[]){"http", "https", NULL}, g_uri_get_scheme(uri)) ||
        !g_uri_get_host(uri) || !*g_uri_get_host(uri) || g_uri_get_query(uri) || g_uri_get_fragment(uri))
        (void)fail(error, ERROR_INVALID, "the server's address must look like https://HOST[:PORT][/PATH]");
    else if (g_uri_get_userinfo(uri))
        (void)fail(error, ERROR_INVALID, "the server's address holds a user or password: use TAILMARK_TOKEN");
    else
        return g_steal_pointer(&server);
    return NULL;
}

Client *client_new(const char *server, const char *project, const char *token, const char *ca_file, GError **error)
{
    g_autoptr(Client) client = g_new0(Client, 1);
    g_autofree char *name = g_uri_escape_string(project, NULL, false);
    client->project_path = g_strconcat("/api/v1/projects/", name, NULL);
    if (!(client->server = normalise_server(server, error)) ||
        (token && !(client->authorization = http_bearer_header(token, error))) ||
        !(client->http = http_new(ca_file, error)))
        return NULL;
    return g_steal_pointer(&client);
}

void client_free(Client *client)
{
    if (!client)
        return;
    http_free(client->http);
    g_free(client->server);
    g_free(client->project_path);
    g_free(client->authorization);
    g_free(client);
}

void client_set_retry_limits(Client *client, RetryLimits retry_limits, void (*on_wait)(const char *why))
{
    http_set_retry_limits(client->http, retry_limits, on_wait);
}

void client_set_token_advice(Client *client, const char *advice)
{
    client->token_advice = advice;
}

char *client_url(const Client *client, const char *path)
{
    if (path[0] == '/')
        return g_strconcat(client->server, path, NULL);
    return g_strconcat(client->server, client->project_path, path[0] && path[0] != '?' ? "/" : "", path, NULL);
}

void query_add(GString *path, const char *name, const char *value)
{
    if (!value)
        return;
    g_string_append_printf(path, "%c%s=", strchr(path->str, '?') ? '&' : '?', name);
    g_string_append_uri_escaped(path, value, NULL, false);
}

/* A run carries its key, and a check stores nothing. Any other POST might happen twice. */
static bool is_repeatable(const char *method, const char *path)
{
    return !g_str_equal(method, "POST") || g_str_equal(path, "runs") || g_str_has_prefix(path, "check");
}

/* The server speaks of a header, and the user sets variables and flags. */
static void explain_refusal(const Client *client, GError *error)
{
    static const char header[] = "Authorization: ";
    g_autofree char *said = g_steal_pointer(&error->message);
    const char *cause = g_str_has_prefix(said, header) ? said + strlen(header) : said;
    if (error->code == ERROR_UNAUTHORIZED && !client->authorization)
        error->message = g_strconcat("no token is set in TAILMARK_TOKEN or TAILMARK_TOKEN_FILE: ", cause,
                                     client->token_advice ? ". " : NULL, client->token_advice, NULL);
    else if (error->code == ERROR_FORBIDDEN && strstr(cause, "another project"))
        error->message = g_strconcat(cause, "; name the token's own with --project or TAILMARK_PROJECT ",
                                     "('tailmark admin projects' lists it)", NULL);
    else
        error->message = g_strdup(cause);
}

static cJSON *exchange(Client *client, const char *path, HttpRequest request, GError **error)
{
    g_autofree char *url = client_url(client, path);
    char *headers[] = {"Content-Type: application/json", client->authorization, NULL};
    request.url = url;
    request.headers = headers;
    request.repeatable = is_repeatable(request.method, path);

    g_auto(HttpReply) reply = {0};
    if (!http_send(client->http, &request, &reply, error))
        return NULL;
    client->last_status = reply.status;
    if (reply.is_behind) { /* a script must not act on old findings */
        (void)fail(error, ERROR_UNAVAILABLE, "the server cannot analyse its last runs: its disk may be full");
        return NULL;
    }
    cJSON *json = http_reply_json(&reply, error);
    if (error && *error)
        explain_refusal(client, *error);
    return json;
}

cJSON *client_call(Client *client, const char *method, const char *path, const char *json_body, GError **error)
{
    return exchange(client, path, (HttpRequest){.method = method, .body = json_body}, error);
}

bool client_created(const Client *client)
{
    return client->last_status == HTTP_CREATED;
}

bool client_download(Client *client, const char *method, const char *path, FILE *to, GError **error)
{
    g_autoptr(cJSON) done = exchange(client, path, (HttpRequest){.method = method, .download = to}, error);
    return done != NULL;
}

cJSON *client_list(Client *client, const char *path, const char *member, size_t most, GError **error)
{
    g_autoptr(cJSON) all = cJSON_CreateArray();
    g_autofree char *cursor = NULL;
    size_t count = 0;
    do {
        g_autoptr(GString) page_path = g_string_new(path);
        g_autofree char *limit = g_strdup_printf("%zu", MIN(most - count, PAGE_ITEMS));
        query_add(page_path, "limit", limit);
        query_add(page_path, "cursor", cursor);
        g_autoptr(cJSON) page = client_call(client, "GET", page_path->str, NULL, error);
        if (!page)
            return NULL;
        cJSON *items = json_get(page, member);
        for (; items && items->child && count < most; count++)
            cJSON_AddItemToArray(all, cJSON_DetachItemViaPointer(items, items->child));
        text_set(&cursor, json_get_string(page, "next"));
    } while (cursor && count < most);
    return g_steal_pointer(&all);
}

char *reply_label(const cJSON *object)
{
    const char *benchmark = json_get_string(object, "benchmark"), *metric = json_get_string(object, "metric");
    return benchmark_label(benchmark ? benchmark : "", json_get(object, "params"), metric ? metric : "time");
}
