/* Brings what a file holds within the limits of a run document, so that the server takes whatever was converted. */
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/model/document.h"
#include "core/model/redact.h"
#include "core/model/request_size.h"
#include "import/reader/internal.h"

#define DIGEST_CHARACTERS 12
#define ROOM_FOR_PARAMS (LIMIT_PARAMS_BYTES - 64) /* "occurrence" may yet be added */

char *fit_name(char *text, size_t limit)
{
    g_autofree char *owned = text;
    if (!text || is_blank(text))
        return NULL;
    char *name = g_utf8_validate(text, -1, NULL) ? g_steal_pointer(&owned) : g_utf8_make_valid(text, -1);
    if (strlen(name) > limit)
        redact_text(&name); /* half a secret would not be recognised later */
    if (strlen(name) <= limit)
        return name;
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);
    char *cut = g_utf8_find_prev_char(name, name + limit - DIGEST_CHARACTERS);
    g_snprintf(cut, DIGEST_CHARACTERS + 2, "~%.*s", DIGEST_CHARACTERS, digest);
    return name;
}

static size_t json_length(const cJSON *node)
{
    g_auto(JsonWriter) out = {0};
    json_tree(&out, NULL, node);
    return out.length;
}

void fit_metadata(Import *import, cJSON **metadata, const char *what)
{
    if (!*metadata || json_length(*metadata) <= LIMIT_METADATA_BYTES)
        return;
    import_note(import, "left out the metadata of %s: larger than the limit of %d KiB", what,
                LIMIT_METADATA_BYTES >> 10);
    g_clear_pointer(metadata, cJSON_Delete);
}

/* Python prints an object with its address, which would start a new series on every run. */
static void drop_addresses(char *text)
{
    static const char marker[] = " at 0x";
    char *to = text;
    for (const char *from = text; *from;) {
        if (*from == ' ' && g_str_has_prefix(from, marker))
            from += strlen(marker) + strspn(from + strlen(marker), "0123456789abcdefABCDEF");
        else
            *to++ = *from++;
    }
    *to = '\0';
}

static void drop_addresses_below(cJSON *node)
{
    if (cJSON_IsString(node))
        drop_addresses(node->valuestring);
    for (cJSON *child = node->child; child; child = child->next)
        drop_addresses_below(child);
}

void fit_params(cJSON **params)
{
    if (!cJSON_IsObject(*params) || !(*params)->child) {
        g_clear_pointer(params, cJSON_Delete);
        return;
    }
    drop_addresses_below(*params);
    json_sort(*params);
    if (json_length(*params) <= ROOM_FOR_PARAMS)
        return;
    /* Escapes can make text six times as long. */
    g_autofree char *short_form = fit_name(json_print(*params), ROOM_FOR_PARAMS / 8);
    g_clear_pointer(params, cJSON_Delete);
    json_set_string(params, "params", short_form);
}

/* A run with the same header, which is read back as the server will read it. */
static Run *copy_header(Import *import, const Run *run)
{
    JsonWriter out = {0};
    json_begin_object(&out, NULL);
    run_encode_header(&out, run);
    json_end_object(&out);
    g_autofree char *text = json_finish(&out);
    g_autoptr(GError) error = NULL;
    g_autoptr(cJSON) tree = json_parse(text, strlen(text), JSON_STRICT, &error);
    Run *copy = run_new();
    if (!tree || !run_decode_header(tree, copy, &error))
        import_fail(import, "%s", error->message);
    copy->git.subject = g_strdup(run->git.subject);
    return copy;
}

void fit_run(Import *import, Run *run)
{
    G_GNUC_UNUSED g_autoptr(Run) whole = run;
    if (import->error || !run->results->len)
        return;
    fit_metadata(import, &run->metadata, "the run");
    fit_metadata(import, &run->machine, "the machine");
    fit_metadata(import, &run->environment, "the environment");
    run->suite = fit_name(run->suite, LIMIT_NAME_BYTES);

    Result **results = (Result **)run->results->pdata;
    size_t parts = 0;
    for (guint next = 0; next < run->results->len; parts++) {
        g_autoptr(GError) error = NULL;
        guint end = request_results_end(results, run->results->len, next, false, &error);
        if (error) {
            import_fail(import, "%s", error->message);
            return;
        }
        Run *part = copy_header(import, run);
        part->writing = run->writing;
        g_ptr_array_add(import->runs, part);
        for (; next < end; next++)
            g_ptr_array_add(part->results, g_steal_pointer(&results[next]));
    }
    if (parts > 1)
        import_note(import, "made into %zu runs, since one request may not hold it all", parts);
}
