/* Brings what a file holds within the limits of a run document, so that the server takes whatever was converted. */
#include "core/model/limits.h"
#include "core/wire/document.h"
#include "import/frame.h"
#include <math.h>

#define DIGEST_CHARACTERS 12
#define LONGEST_NUMBER 25         /* as JSON, with its comma */
#define ROOM_FOR_HEADER (2 << 20) /* with the ancestors and metadata that are added before posting */
#define ROOM_FOR_RESULTS (LIMIT_BODY_BYTES - ROOM_FOR_HEADER)
#define ROOM_FOR_PARAMS (LIMIT_PARAMS_BYTES - 64) /* "occurrence" may yet be added */
#define DIGITS_WHEN_CROWDED 9

char *fit_name(char *text, size_t limit)
{
    g_autofree char *owned = text;
    if (!text || !text[strspn(text, " \t\r\n")])
        return NULL;
    char *name = g_utf8_validate(text, -1, NULL) ? g_steal_pointer(&owned) : g_utf8_make_valid(text, -1);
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

static size_t count_values(const cJSON *node)
{
    size_t count = node != NULL;
    for (const cJSON *child = node ? node->child : NULL; child; child = child->next)
        count += count_values(child);
    return count;
}

typedef struct {
    size_t results, samples, values, bytes;
} Load;

static size_t sample_bytes(const Result *result)
{
    char text[NUMBER_TEXT_SIZE];
    size_t bytes = 0;
    for (size_t i = 0; i < result->n; i++)
        bytes += number_text(text, result->samples[i]) + 1;
    return bytes;
}

/* What a result adds to a request, at most. Only a result that might not fit by itself is worth counting exactly. */
static Load load_of(Import *import, Result *result)
{
    g_auto(JsonWriter) out = {0};
    const char *texts[] = {result->benchmark, result->group, result->version, result->metric, result->unit};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        json_string(&out, "benchmark", texts[i]);
    json_tree(&out, "params", result->params);
    result_encode_details(&out, result);
    size_t fixed = out.length + 128, samples = result->n * LONGEST_NUMBER;
    if (fixed + samples > ROOM_FOR_RESULTS)
        samples = sample_bytes(result);
    if (fixed + samples > ROOM_FOR_RESULTS) {
        for (size_t i = 0; i < result->n; i++) {
            double scale = pow(10, DIGITS_WHEN_CROWDED - 1 - floor(log10(fabs(result->samples[i]))));
            if (isfinite(scale))
                result->samples[i] = rint(result->samples[i] * scale) / scale;
        }
        import_note(import, "%s: rounded to %d digits, to fit in one request", result->benchmark, DIGITS_WHEN_CROWDED);
        samples = sample_bytes(result);
    }
    if (fixed + samples > ROOM_FOR_RESULTS)
        import_fail(import, "%s: its samples pass the limit of %d MiB", result->benchmark, LIMIT_BODY_BYTES >> 20);
    size_t values = 16 + count_values(result->params) + count_values(result->metadata);
    return (Load){1, result->n, values, fixed + samples};
}

static bool add_load(Load *total, Load more)
{
    *total = (Load){total->results + more.results, total->samples + more.samples, total->values + more.values,
                    total->bytes + more.bytes};
    return total->results <= LIMIT_RESULTS && total->samples <= LIMIT_RUN_SAMPLES &&
           total->values <= LIMIT_JSON_VALUES * 3 / 4 && total->bytes <= ROOM_FOR_RESULTS;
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
    return copy;
}

void fit_run(Import *import, Run *run)
{
    g_autoptr(Run) whole = run;
    if (import->error || !run->results->len)
        return;
    fit_metadata(import, &run->metadata, "the run");
    fit_metadata(import, &run->machine, "the machine");
    fit_metadata(import, &run->environment, "the environment");
    run->suite = fit_name(run->suite, LIMIT_NAME_BYTES);

    size_t count, parts = 0;
    g_autofree Result **results = (Result **)g_ptr_array_steal(run->results, &count);
    Run *part = NULL;
    Load total = {0};
    for (size_t i = 0; i < count; i++) {
        Load load = load_of(import, results[i]);
        if (!part || !add_load(&total, load)) {
            g_ptr_array_add(import->runs, part = copy_header(import, run));
            total = load;
            parts++;
        }
        g_ptr_array_add(part->results, results[i]);
    }
    if (parts > 1)
        import_note(import, "made into %zu runs, since one request may not hold it all", parts);
}
