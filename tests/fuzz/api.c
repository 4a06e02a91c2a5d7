/* Fuzzes the routes' reading of queries, bodies and exports, on a real server in this process with a new database. */
#include "admin_token.h"
#include "api/dispatch.h"
#include "process/files.h"
#include "targets.h"
#include <netinet/in.h>
#include <sodium.h>
#include <unistd.h>

#define TOKEN "token-for-fuzzing"
#define MOST_REQUESTS 16

/* Sends "METHOD PATH", whose path is below a project, with any further lines as its body. Reads the whole reply. */
static void ask(const HttpServer *server, const char *request)
{
    g_autofree char *method = g_strndup(request, strcspn(request, " \n"));
    const char *path = request + strlen(method) + (request[strlen(method)] == ' '), *end = strchrnul(path, '\n');
    const char *body = end + (*end != '\0');
    g_autofree char *message =
        g_strdup_printf("%s /api/v1/projects/demo%.*s HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer " TOKEN
                        "\r\nContent-Type: application/json\r\nConnection: close\r\nContent-Length: %zu\r\n\r\n%s",
                        method, (int)(end - path), path, strlen(body), body);

    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons(strtol(strrchr(http_url(server), ':') + 1, NULL, 10)),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int client = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    g_assert_no_errno(connect(client, (struct sockaddr *)&address, sizeof address));
    send(client, message, strlen(message), MSG_NOSIGNAL);
    g_autoptr(GString) reply = g_string_new(NULL);
    char bytes[4096];
    for (ssize_t length; (length = recv(client, bytes, sizeof bytes, 0)) > 0;)
        g_string_append_len(reply, bytes, length);
    close(client);

    if (g_str_has_prefix(reply->str, "HTTP/1.1 500"))
        g_error("%s\n%s", request, reply->str);
    const char *content = strstr(reply->str, "\r\n\r\n");
    if (content && content[4] && g_strstr_len(reply->str, content - reply->str, "Type: application/json")) {
        g_autoptr(GError) error = NULL;
        cJSON_Delete(json_parse(content + 4, strlen(content + 4), JSON_UNBOUNDED, &error));
        g_assert_no_error(error);
    }
}

static void serve(const char *folder, char *const *requests)
{
    g_autofree char *path = g_build_filename(folder, "fuzz.db", NULL);
    g_autoptr(Store) store = store_open(path, NULL);
    g_assert_nonnull(store);
    g_autofree char *cookie_name = admin_token_settle(store, &(AdminTokenSource){0}, NULL);
    App app = {.store = store, .url = "http://test", .base_path = "", .cookie_name = cookie_name};
    HttpHandlers handlers = dispatch_handlers(&app);
    g_autoptr(HttpServer) server = http_listen(&(HttpOptions){.listen = "127.0.0.1:0", .request_seconds = 60}, NULL);
    g_assert_true(cookie_name && server && http_serve(server, &handlers, NULL));
    for (int i = 0; i < MOST_REQUESTS && requests[i]; i++)
        ask(server, requests[i]);
}

void fuzz_api(const char *text, size_t length)
{
    if (strstr(text, "webhook")) /* no input may make the server call out */
        return;
    g_assert_true(sodium_init() >= 0 && g_setenv("TAILMARK_ADMIN_TOKEN", TOKEN, false));
    g_auto(GStrv) requests = g_strsplit(text, SEPARATOR, -1);
    g_autofree char *folder = g_dir_make_tmp("tailmark-fuzz-XXXXXX", NULL);
    g_assert_nonnull(folder);
    serve(folder, requests);
    folder_remove(folder);
}
