/* tailmark changes: lists the steps that the server has found, and triages them. */
#include "cli/options/options.h"
#include "cli/output/listing.h"
#include "core/model/redact.h"
#include "core/report/csv_writer.h"

#define TABLE_CHANGES 100
#define NO_LIMIT INT_MAX

typedef struct {
    Destination destination;
    Listing listing;
    char *branch, *benchmark, *suite, *state, *mark, *remark, *link;
    int limit;
} Changes;

static void changes_clear(Changes *changes)
{
    destination_clear(&changes->destination);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Changes, changes_clear)

static void add_options(Changes *changes, GOptionContext *options)
{
    const GOptionEntry entries[] = {
        TEXT_FLAG("branch", &changes->branch, "The branch (default: the project's)", "NAME"),
        TEXT_FLAG("benchmark", &changes->benchmark, "List only this benchmark", "NAME"),
        TEXT_FLAG("suite", &changes->suite, "List the benchmarks that took this step of the suite", "ID"),
        TEXT_FLAG("state", &changes->state, "List only open, accepted, dismissed or fixed", "STATE"),
        {"limit", 'n', 0, G_OPTION_ARG_INT, &changes->limit, "The newest N (default: 100 in a table, else all)", "N"},
        TEXT_FLAG("mark", &changes->mark, "Give the changes ID... this state", "STATE"),
        TEXT_FLAG("note", &changes->remark, "Give them this note", "TEXT"),
        TEXT_FLAG("link", &changes->link, "Give them this link", "URL"),
        {0},
    };
    command_add_flags(options, entries);
    listing_add_options(&changes->listing, options);
    destination_add_options(&changes->destination, options);
}

/* The body of a triage, or NULL when the flags ask for none. */
static char *triage_body(const Changes *changes)
{
    g_autoptr(cJSON) body = NULL;
    const char *fields[][2] = {{"state", changes->mark}, {"note", changes->remark}, {"link", changes->link}};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        if (fields[i][1])
            json_set_string(&body, fields[i][0], fields[i][1]);
    redact_values(body);
    return body ? json_print(body) : NULL;
}

static cJSON *fetch_named(Client *client, char *const *ids, const char *body, GError **error)
{
    for (char *const *id = ids; *id; id++)
        if (!g_ascii_string_to_unsigned(*id, 10, 1, G_MAXINT64, NULL, NULL)) {
            (void)fail(error, ERROR_INVALID, "'%s' is not a change's id; for a benchmark, give --benchmark", *id);
            return NULL;
        }
    g_autoptr(cJSON) list = cJSON_CreateArray();
    for (char *const *id = ids; *id; id++) {
        g_autofree char *path = g_strconcat("changes/", *id, NULL);
        cJSON *change = client_call(client, body ? "PATCH" : "GET", path, body, error);
        if (!change)
            return NULL;
        cJSON_AddItemToArray(list, change);
    }
    return g_steal_pointer(&list);
}

static cJSON *fetch(const Changes *changes, Client *client, char *const *ids, GError **error)
{
    g_autofree char *body = triage_body(changes);
    if (ids[0] && changes->state)
        (void)fail(error, ERROR_INVALID, "--state filters the list; to set a change's state, give --mark");
    else if (ids[0])
        return fetch_named(client, ids, body, error);
    else if (body)
        (void)fail(error, ERROR_INVALID, "--mark, --note and --link need the id of a change");
    else if (changes->limit < 1)
        (void)fail(error, ERROR_INVALID, "--limit must be at least 1");
    else {
        g_autoptr(GString) path = g_string_new("changes");
        query_add(path, "branch", changes->branch);
        query_add(path, "benchmark", changes->benchmark);
        query_add(path, "suite", changes->suite);
        query_add(path, "state", changes->state);
        return client_list(client, path->str, "changes", (size_t)changes->limit + 1, error);
    }
    return NULL;
}

/* With `as_suite`, a part of a suite's step stands for all of it. */
static void add_change(TextTable *table, const cJSON *change, bool as_suite)
{
    const char *unit = json_get_string(change, "unit"), *remark = json_get_string(change, "note");
    const char *subject = json_get_string(change, "subject");
    const cJSON *suite = as_suite ? json_get(change, "suite") : NULL;
    g_autofree char *label = suite ? g_strdup_printf("%.0f benchmarks (--suite %.0f)",
                                                     json_get_number(suite, "benchmarks"), json_get_number(suite, "id"))
                                   : reply_label(change);
    g_autoptr(GString) commit = g_string_new(listing_cell(change, "commit", 10).text);
    if (json_get_number(change, "unmeasured") > 0)
        g_string_printf(commit, "%s..%s", listing_cell(change, "previous_commit", 10).text,
                        listing_cell(change, "commit", 10).text);
    text_table_add(table, listing_cell(change, "id", 15).text, listing_cell(change, "state", 15).text, commit->str,
                   label, listing_cell(change, "testbed", 15).text, listing_cell(change, "statistic", 15).text,
                   suite ? "" : quantity_format(json_get_number(change, "before"), unit ? unit : "").text,
                   suite ? "" : quantity_format(json_get_number(change, "after"), unit ? unit : "").text,
                   change_format(json_get_number(suite ? suite : change, "ratio")).text,
                   listing_cell(change, "direction", 15).text, remark ? remark : "", subject ? subject : "");
}

static void print_table(const cJSON *list, bool as_suites)
{
    if (!list->child) {
        puts("No changes.");
        return;
    }
    g_autoptr(TextTable) table = text_table_new("rlllllrrrlll");
    text_table_add(table, "id", "state", "commit", "benchmark", "testbed", "", "before", "after", "change", "", "note",
                   "subject");
    const cJSON *change;
    cJSON_ArrayForEach (change, list)
        add_change(table, change, as_suites);
    listing_print_table(table);
}

static void print_csv(const cJSON *list)
{
    static const char *const columns[] = {"id",     "benchmark", "params",          "metric", "unit",      "testbed",
                                          "branch", "commit",    "previous_commit", "time",   "statistic", "before",
                                          "after",  "ratio",     "direction",       "state",  "note",      "link",
                                          NULL};
    g_autoptr(GString) out = g_string_new(NULL);
    listing_csv_header(out, columns);
    listing_csv_header(out, (const char *const[]){"suite", "suite_benchmarks", "suite_ratio", "subject", NULL});
    csv_end_row(out);
    const cJSON *change;
    cJSON_ArrayForEach (change, list) {
        listing_csv_cells(out, change, columns);
        listing_csv_cells(out, json_get(change, "suite"), (const char *const[]){"id", "benchmarks", "ratio", NULL});
        listing_csv_cells(out, change, (const char *const[]){"subject", NULL});
        csv_end_row(out);
    }
    fputs(out->str, stdout);
}

static Status changes_main(GOptionContext *options, GStrv *argv, GError **error)
{
    g_auto(Changes) changes = {.limit = NO_LIMIT};
    ListingFormat format;
    add_options(&changes, options);
    if (!command_parse(options, argv, error) || !listing_format(&changes.listing, &format, error))
        return STATUS_ERROR;
    if (changes.limit == NO_LIMIT && format == LISTING_TABLE)
        changes.limit = TABLE_CHANGES;
    Client *client = destination_client(&changes.destination, error);
    cJSON *list = client ? fetch(&changes, client, *argv, error) : NULL;
    if (!list)
        return STATUS_ERROR;
    if (!**argv && cJSON_GetArraySize(list) > changes.limit) { /* the one too many only shows that there are more */
        cJSON_DeleteItemFromArray(list, changes.limit);
        note("these are the newest %d changes; --limit shows older ones", changes.limit);
    }

    g_autoptr(cJSON) whole = NULL;
    json_set(&whole, "changes", list);
    if (format == LISTING_JSON)
        listing_print_json(whole);
    else if (format == LISTING_CSV)
        print_csv(list);
    else
        print_table(list, !changes.benchmark && !changes.suite);
    return STATUS_OK;
}

const Command command_changes = {
    .name = "changes",
    .arguments = "[ID...]",
    .summary = "List the changes found in a project's history, or triage them",
    .details = "A commit shown as A..B means that the change lies somewhere after A, up to B.\n"
               "A step that the whole suite took is one row, and triage applies to all of it.\n\n"
               "Examples:\n  tailmark changes --state open\n"
               "  tailmark changes 12 13 --mark accepted --note 'checks every frame now'\n",
    .main = changes_main,
};
