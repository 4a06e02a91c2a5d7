/* Runs batches on a schedule, and works out from the workers' readings whose each delay was. */
#include "measure/sampling/load.h"
#include "core/model/failures.h"
#include "core/model/slow_calls.h"
#include "lib/pacer.h"
#include <errno.h>
#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

#define NS_PER_SECOND 1e9
#define NS_PER_US 1e3
#define GRACE_NS 2e9 /* for a call to end after its time-out, before its whole process is given up */

/* Times are in ns. */
typedef struct {
    double sample;   /* from when it was due */
    double service;  /* from its start */
    double lateness; /* of the sample, what a runner that took no time would have saved */
    SlowCall cause;
    bool failed, is_known;
} Call;

struct Load {
    double rate;
    int file;
    double backlog; /* that the last batch left */
    GArray *calls;  /* one Call for each sample */
    double span;    /* in which they were started */
    Failures failures;
    int64_t failed_in_warmup;
    char *first_failure;
};

Load *load_new(double rate, GError **error)
{
    int file = memfd_create("tailmark-schedule", MFD_CLOEXEC);
    if (file < 0) {
        (void)fail(error, ERROR_INTERNAL, "cannot make a schedule: %s", g_strerror(errno));
        return NULL;
    }
    Load *load = g_new(Load, 1);
    *load = (Load){.rate = rate, .file = file, .calls = g_array_new(FALSE, FALSE, sizeof(Call))};
    return load;
}

void load_free(Load *load)
{
    close(load->file);
    g_array_unref(load->calls);
    g_free(load->first_failure);
    g_free(load);
}

int load_schedule(const Load *load)
{
    return load->file;
}

static PacedCall *read_calls(cJSON *reply, size_t *n, GError **error)
{
    if (!json_get(reply, paced_call_names[0])) {
        (void)fail(error, ERROR_INVALID, "its libtailmark is too old to pace calls or count failures: link it again");
        return NULL;
    }
    g_autofree PacedCall *calls = NULL;
    for (size_t field = 0; field < PACED_CALL_FIELDS; field++) {
        size_t count;
        g_autofree double *numbers = json_take_numbers(json_get(reply, paced_call_names[field]), &count);
        if (field == 0)
            calls = g_new0(PacedCall, (*n = count) + 1);
        for (size_t i = 0; i < MIN(count, *n); i++)
            PACED_CALL_FIELD(&calls[i], field) = numbers[i];
    }
    return g_steal_pointer(&calls);
}

/* When one worker's last call ended: in fact, had the runner taken no time, and had other processes taken none. */
typedef struct {
    double actual, prompt, undisturbed;
} Ends;

/* A delay passes on to the calls that queue behind it, so the worker's calls are played again without it.
 * Unless the worker `is_alone`, another worker or the workload's own threads and processes may have had the CPU. */
static Call replay(const CallSchedule *schedule, const PacedCall *made, SlowCall cause, bool is_alone, Ends *ends)
{
    double service = made->end - made->start, due = schedule_due(schedule, made->number);
    if (!is_alone) {
        cause.blocked += cause.preempted;
        cause.preempted = 0;
    }
    if (schedule->period == 0)
        return (Call){service, service, 0, cause, made->failed > 0, true};

    double between = made->ready - ends->actual; /* the validator and the setup */
    double overslept = made->start - fmax(fmax(due, made->ready), 0);
    double foreign = cause.preempted * NS_PER_US + (is_alone && overslept >= SHORTEST_WATCHED_NS ? overslept : 0);
    *ends = (Ends){made->end, fmax(due, ends->prompt) + service,
                   fmax(fmax(due, ends->undisturbed + between), 0) + overslept + service - foreign};
    double off_cpu = made->start - due + (cause.blocked + (double)cause.preempted) * NS_PER_US;
    cause.preempted = whole_us(made->end - ends->undisturbed);
    cause.blocked = whole_us(off_cpu - cause.preempted * NS_PER_US);
    return (Call){round(made->end - due), service, round(fmax(made->end - ends->prompt, 0)), cause,
                  made->failed > 0,       true};
}

/* A batch as the workers' replies come together. Times are in ns from its beginning. */
typedef struct {
    CallSchedule schedule;
    Call *calls; /* by their number */
    double last_start, last_end;
    double first_free; /* when a worker could have taken one more */
} Round;

static bool add_reply(Load *load, Round *round, const Worker *worker, cJSON *reply, GError **error)
{
    size_t n = 0;
    g_autofree PacedCall *made = read_calls(reply, &n, error);
    Causes causes = {0};
    bool is_valid = made && slow_calls_decode(reply, n, &causes, error);
    G_GNUC_UNUSED g_autofree SlowCall *owned = causes.calls;
    if (!is_valid)
        return false;
    bool is_alone =
        round->schedule.workers == 1 && !cJSON_IsTrue(json_get(reply, "has_company")) && !worker_has_orphans(worker);
    Ends ends = {0};
    for (size_t i = 0, listed = 0; i < n; i++) {
        if (!(made[i].number >= 0 && made[i].number < (double)round->schedule.count && made[i].end >= made[i].start))
            return fail(error, ERROR_INVALID, "the suite gave a call that the schedule does not have");
        SlowCall cause =
            listed < causes.count && causes.calls[listed].index == i ? causes.calls[listed++] : (SlowCall){0};
        round->calls[(size_t)made[i].number] = replay(&round->schedule, &made[i], cause, is_alone, &ends);
        round->last_start = fmax(round->last_start, made[i].start);
        round->last_end = fmax(round->last_end, made[i].end);
    }
    round->first_free = fmin(round->first_free, ends.actual);
    if (!load->first_failure && json_get_string(reply, "first_failure"))
        load->first_failure = worker_explain(worker, json_get_string(reply, "first_failure"));
    return true;
}

static void keep_round(Load *load, const Round *round, Causes *causes)
{
    const CallSchedule *schedule = &round->schedule;
    causes->recorded = true;
    causes->calls = g_renew(SlowCall, causes->calls, causes->count + (size_t)schedule->count);
    for (int64_t i = 0; i < schedule->count; i++) {
        SlowCall cause = round->calls[i].cause;
        cause.index = load->calls->len + (uint32_t)i;
        if (cause.blocked || cause.preempted || cause.gc || cause.faults)
            causes->calls[causes->count++] = cause;
        load->failures.failed += round->calls[i].failed;
    }
    load->failures.total += schedule->count;
    g_array_append_vals(load->calls, round->calls, (guint)schedule->count);
    load->span += load->rate > 0 ? round->last_start + schedule->period : round->last_end;
    if (load->rate > 0)
        load->backlog = fmax(round->first_free - schedule_due(schedule, (double)schedule->count), 0);
}

bool load_take(Load *load, const GPtrArray *workers, int count, GArray *samples, Causes *causes,
               Observation *observation, GError **error)
{
    g_autofree Call *calls = g_new0(Call, count);
    Round round = {{count, workers->len, load->rate > 0 ? NS_PER_SECOND / load->rate : 0, causes ? load->backlog : 0},
                   calls,
                   .first_free = INFINITY};
    round.schedule.timeout = worker_timeout(workers->pdata[0]);
    if (pwrite(load->file, &round.schedule, sizeof round.schedule, 0) != sizeof round.schedule)
        return fail(error, ERROR_INTERNAL, "cannot write the schedule: %s", g_strerror(errno));
    double idle = round.schedule.period * workers->len + GRACE_NS;
    g_autoptr(GPtrArray) replies = workers_ask(workers, "pace", idle, error);
    if (!replies)
        return false;
    for (guint i = 0; i < workers->len; i++) {
        if (!add_reply(load, &round, workers->pdata[i], replies->pdata[i], error))
            return false;
        observation->wall += json_get_number(replies->pdata[i], "wall_ns");
        observation->cpu += json_get_number(replies->pdata[i], "cpu_ns");
    }
    for (int i = 0; i < count; i++) {
        if (!calls[i].is_known)
            return fail(error, ERROR_INVALID, "the suite gave no time for call %d of %d", i + 1, count);
        g_array_append_val(samples, calls[i].sample);
        load->failed_in_warmup += !causes && calls[i].failed;
    }
    if (causes)
        keep_round(load, &round, causes);
    return true;
}

void load_start_again(Load *load)
{
    g_array_set_size(load->calls, 0);
    load->span = load->backlog = 0;
    load->failures = (Failures){0};
}

/* The median and p99 of one member of the calls that were kept. */
static void summarise(const Load *load, const bool *left_out, size_t offset, double *p50, double *p99)
{
    g_autofree double *values = g_new(double, load->calls->len);
    size_t n = 0;
    for (guint i = 0; i < load->calls->len; i++)
        if (!left_out[i])
            values[n++] = G_STRUCT_MEMBER(double, &g_array_index(load->calls, Call, i), offset);
    *p50 = round(median_of(values, n));
    *p99 = round(quantile_sorted(values, n, 0.99));
}

static void move_process_starts(Result *result, const bool *left_out)
{
    size_t count = 0, passed = 0, kept = 0;
    for (size_t i = 0; i < result->process_start_count; i++) {
        for (; (double)passed < result->process_starts[i]; passed++)
            kept += !left_out[passed];
        if ((double)kept > (count ? result->process_starts[count - 1] : 0) && kept < result->n)
            result->process_starts[count++] = (double)kept;
    }
    result->process_start_count = count;
}

void load_apply(const Load *load, Result *result)
{
    g_autofree bool *left_out = g_new(bool, load->calls->len);
    for (guint i = 0; i < load->calls->len; i++)
        left_out[i] = g_array_index(load->calls, Call, i).failed;
    result->failures = load->failures;
    result->n = failures_leave_out(result->samples, left_out, result->n, &result->causes);
    move_process_starts(result, left_out);
    if (!result->n)
        return;
    Pacing *pacing = &result->conditions.pacing;
    pacing->rate_reached = round(load->calls->len * NS_PER_SECOND / fmax(load->span, 1) * 1000) / 1000;
    if (load->rate == 0)
        return;
    result->conditions.under_load = true;
    pacing->rate = load->rate;
    summarise(load, left_out, offsetof(Call, service), &pacing->service_p50, &pacing->service_p99);
    summarise(load, left_out, offsetof(Call, lateness), &pacing->lateness_p50, &pacing->lateness_p99);
}

char *load_describe_failures(const Load *load)
{
    if (!load->first_failure)
        return NULL;
    g_autofree char *warmup = g_strdup_printf(", and %" G_GINT64_FORMAT " in warm-up", load->failed_in_warmup);
    return g_strdup_printf("%" G_GINT64_FORMAT " of %" G_GINT64_FORMAT " calls failed%s; the first: %s",
                           load->failures.failed, load->failures.total, load->failed_in_warmup ? warmup : "",
                           load->first_failure);
}
