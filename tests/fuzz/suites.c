/* Fuzzes what the runner reads of suites: INI files, option values, a worker's replies, and programs' sections.
 * Nothing is ever started. */
#include "core/json/fields.h"
#include "lib/elf_file.h"
#include "measure/host/machine.h"
#include "measure/measure.h"
#include "measure/suite/selection.h"
#include "measure/worker.h"
#include "targets.h"
#include <unistd.h>

static const Plan plan = {.warmup = 1, .repeats = 3, .processes = 1, .allow_instrumented = true};

/* The replies that are left, one a line. */
static const char *replies = "";

Worker *__wrap_worker_start(const WorkerOptions *options, GError **error)
{
    return g_malloc(1);
}

cJSON *__wrap_worker_ask(Worker *worker, const char *request, GError **error)
{
    g_autofree char *line = g_strndup(replies, strcspn(replies, "\n"));
    replies += strlen(line) + (replies[strlen(line)] != '\0');
    cJSON *reply = json_parse(line, strlen(line), g_str_has_prefix(request, "time ") ? JSON_PACK : 0, error);
    if (cJSON_IsObject(reply))
        json_set_number(&reply, "pid", getpid()); /* so that no other process is looked at */
    return reply;
}

bool __wrap_worker_check_in_time(const Worker *worker, double ns, GError **error)
{
    return ns <= 600e9 || fail(error, ERROR_INVALID, "timed out");
}

bool __wrap_worker_stop(Worker *worker, GError **error)
{
    return true;
}

void __wrap_worker_free(Worker *worker)
{
    g_free(worker);
}

static Suite *loaded(const char *path)
{
    g_autoptr(GError) error = NULL;
    Suite *suite = suite_load(&(SuiteSource){.path = path}, &plan, &error);
    g_assert_true(suite ? suite->cases->len > 0 && !error : error != NULL);
    return suite;
}

void fuzz_ini(const char *text, size_t length)
{
    g_autoptr(Suite) suite = loaded(file_holding(text, length));
    if (!suite)
        return;
    g_free(suite_label(suite, suite->cases->pdata[0]));
    const char *set = suite->sets && suite->sets->child ? suite->sets->child->string : NULL;
    selection_apply(&(Selection){.set = set}, suite, NULL);
}

/* The reply to "list", then those that measuring the first case asks for. */
void fuzz_protocol(const char *text, size_t length)
{
    replies = text;
    g_autoptr(Suite) suite = loaded("/proc/self/exe");
    g_autoptr(Run) run = run_new();
    if (suite) {
        g_assert_true(measure_case(&(Side){suite, suite->cases->pdata[0], run}, 1, &plan, NULL));
        g_assert_cmpuint(run->results->len, >, 0);
        result_summary(run->results->pdata[0]);
    }
    replies = "";
}

void fuzz_options(const char *text, size_t length)
{
    int count;
    double number;
    g_auto(BudgetsByMetric) budgets = {0};
    g_assert_true(!parse_count("count", text, 1, 1000, &count, NULL) || (count >= 1 && count <= 1000));
    g_assert_true(!parse_duration("time", text, &number, NULL) || (number > 0 && number <= G_MAXDOUBLE));
    g_assert_true(!parse_percentage("share", text, &number, NULL) || (number >= 0 && number <= 1));
    g_assert_true(!parse_budgets("budget", text, 0, &budgets, NULL) || budgets.time.count + budgets.size.count > 0);
    for (size_t i = 0; i < budgets.time.count; i++) {
        Budget budget = budgets.time.items[i];
        g_assert_true(budget.percentile > 0 && budget.percentile <= 100 && budget.limit <= G_MAXDOUBLE);
    }
    parse_cpus("cpus", text, &(cpu_set_t){0}, NULL);
    g_auto(GStrv) words = NULL;
    g_assert_true(!command_split(text, &words, NULL) || words[0]);
    cJSON_Delete(value_from_text(text));

    int64_t ms, again;
    char written[TIME_TEXT_SIZE];
    if (time_parse(text, &ms)) {
        time_text(written, ms);
        g_assert_true(time_parse(written, &again) && again == ms);
    }
    g_autoptr(Suite) suite = suite_of_command(case_new("case"), &(SuiteSource){0});
    selection_apply(&(Selection){.tags = text}, suite, NULL);
}

void fuzz_elf(const char *text, size_t length)
{
    Span file;
    if (!elf_open(file_holding(text, length), &file))
        return;
    elf_close(&file);
    /* The copy on the heap has bounds that a sanitizer knows. */
    Span section = elf_section((Span){text, length}, ".dynstr");
    g_assert_true(!section.size || (section.bytes >= text && section.bytes + section.size <= text + length));
    g_assert_cmpuint(strlen(elf_string(section, 1)), <=, section.size);
}
