/* Holds a request's query to the OpenAPI document, since a parameter that is ignored changes the meaning in silence. */
#include "api/parameters.h"
#include "api/routes.h"
#include "base/embedded.h"
#include <pthread.h>

/* Adds a member for each query parameter of the list, which says whether it may be repeated. */
static void add_parameters(cJSON *taken, const cJSON *document, const cJSON *list)
{
    const cJSON *shared = json_get(json_get(document, "components"), "parameters"), *item;
    cJSON_ArrayForEach (item, list) {
        const char *reference = json_get_string(item, "$ref");
        const cJSON *parameter = reference ? json_get(shared, strrchr(reference, '/') + 1) : item;
        if (json_has_string(parameter, "in", "query"))
            cJSON_AddBoolToObject(taken, json_get_string(parameter, "name"),
                                  json_has_string(json_get(parameter, "schema"), "type", "array"));
    }
}

static GHashTable *routes; /* from each route of the document to what it takes */

static void read_document(void)
{
    const EmbeddedFile *file = embedded_files;
    while (!g_str_equal(file->path, "schema/openapi.json"))
        file++;
    g_autoptr(cJSON) document = json_parse(file->data, file->size, JSON_STRICT, NULL);
    routes = g_hash_table_new(NULL, NULL);
    for (const Route *const *group = route_groups; *group; group++) {
        for (const Route *route = *group; route->path; route++) {
            g_autofree char *method = g_ascii_strdown(route->method, -1);
            const cJSON *path = json_get(json_get(document, "paths"), route->path);
            if (!path)
                continue;
            cJSON *taken = cJSON_CreateObject();
            add_parameters(taken, document, json_get(path, "parameters"));
            add_parameters(taken, document, json_get(json_get(path, method), "parameters"));
            g_hash_table_insert(routes, (void *)route, taken);
        }
    }
}

static bool refuse_unknown(const char *name, const cJSON *taken, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (const cJSON *parameter = taken->child; parameter; parameter = parameter->next)
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", parameter->string);
    return fail(error, ERROR_INVALID, "%.100s: there is no such query parameter; this route takes %s",
                *name ? name : "query", names->len ? names->str : "none");
}

bool parameters_check(const Request *request, GError **error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT; /* ThreadSanitizer cannot see into g_once */
    g_auto(GStrv) names = exchange_query_names(request->exchange);
    if (!*names)
        return true;
    pthread_once(&once, read_document);
    const cJSON *taken = g_hash_table_lookup(routes, request->route);
    for (GStrv name = names; taken && *name; name++) {
        const cJSON *is_list = json_get(taken, *name);
        if (!is_list)
            return refuse_unknown(*name, taken, error);
        g_auto(GStrv) values = exchange_query_all(request->exchange, *name);
        if (!cJSON_IsTrue(is_list) && g_strv_length(values) > 1)
            return fail(error, ERROR_INVALID, "%s: is given %u times, and takes one value", *name,
                        g_strv_length(values));
    }
    return true;
}
