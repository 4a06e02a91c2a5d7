/* Two builds alternate in short batches, so that the machine's moods touch both, and get fresh processes for each
 * round, since one process is a little faster or slower than the next for its whole life. */
#include "profile/pass.h"
#include "lib/clock.h"
#include "measure/sampling/timing.h"
#include "profile/recorder.h"
#include <math.h>

#define ENOUGH_NS 2e9 /* for each side, if that gives enough calls, and on a busy machine enough samples */
#define ENOUGH_SAMPLES 2500
#define ENOUGH_CALLS 300
#define MOST_CALLS 4000000
#define FEWEST_ROUNDS 3
#define PAIRED_BATCH_NS 40e6
#define LONE_BATCH_NS 250e6
#define LARGEST_BATCH 200000
#define WARMUP_SHARE 0.1  /* of a round's time */
#define SHORT_CALL_NS 1e6 /* the first after a pause finds the CPU cold */

typedef struct {
    Measurement measurement;
    Recorder *recorder;
    Rounds rounds;
    size_t calls;
    double call_cost; /* the wall time of one, in the last batch */
} PassSide;

typedef struct {
    PassSide sides[MOST_SIDES];
    int count;
    PassLimits limits;
    size_t rounds;
    double started;
} Pass;

static void pass_clear(Pass *pass)
{
    for (int i = 0; i < pass->count; i++) {
        g_clear_pointer(&pass->sides[i].recorder, recorder_free);
        recording_free(pass->sides[i].rounds.recording);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pass, pass_clear)

static double now(void)
{
    return (double)clock_ns(CLOCK_MONOTONIC);
}

static bool warm_up(const Pass *pass, PassSide *side, GError **error)
{
    bool is_fixed = pass->limits.warmup != PLAN_AUTO;
    int own = side->measurement.one->warmup;
    int left = is_fixed ? pass->limits.warmup : own >= 0 ? own : TAILMARK_DEFAULT_WARMUP;
    double until = now() + WARMUP_SHARE * pass->limits.max_time / (double)(pass->rounds * (size_t)pass->count);
    for (int count = is_fixed ? left : 1; left > 0 && (is_fixed || now() < until); left -= count)
        if (!recorder_warm_up(side->recorder, count, error))
            return false;
    return true;
}

static bool start_processes(Pass *pass, GError **error)
{
    for (PassSide *side = pass->sides; side < pass->sides + pass->count; side++)
        if (!(side->recorder = recorder_start(&side->measurement, error)) || !warm_up(pass, side, error))
            return false;
    return true;
}

static bool finish_processes(Pass *pass, GError **error)
{
    for (PassSide *side = pass->sides; side < pass->sides + pass->count; side++) {
        if (side->recorder && !recorder_finish(side->recorder, side->rounds.recording, error))
            return false;
        g_clear_pointer(&side->recorder, recorder_free);
    }
    return true;
}

/* Both sides make the same number of calls, so that a slow path that comes every so often comes in both. */
static bool take_batches(Pass *pass, size_t most, double time_left, GError **error)
{
    double cost = 0;
    for (int i = 0; i < pass->count; i++)
        cost += pass->sides[i].call_cost;
    double fitting = fmin(pass->count == 1 ? LONE_BATCH_NS : 2 * PAIRED_BATCH_NS, time_left) / fmax(cost, 1);
    size_t so_far = pass->sides[0].calls;
    int count = (int)fmax(fmin(fmin(fitting, (double)MIN(most, LARGEST_BATCH)), 4 * (double)so_far), 1);
    int first = g_random_int_range(0, pass->count);
    for (int i = 0; i < pass->count; i++) {
        PassSide *side = &pass->sides[i ^ first];
        int discarded = so_far && side->call_cost < SHORT_CALL_NS && !pass->limits.calls;
        double start = now();
        if (!recorder_call(side->recorder, discarded, count, error))
            return false;
        side->call_cost = (now() - start) / (count + discarded);
        side->calls += (size_t)count;
    }
    return true;
}

/* Each round ends once its part of the calls, or of the time, has been reached. */
static bool take_round(Pass *pass, size_t round, GError **error)
{
    double part = (double)(round + 1) / (double)pass->rounds, until = pass->started + part * pass->limits.max_time;
    double enough = now() + ENOUGH_NS * pass->count / (double)pass->rounds;
    size_t most = (size_t)ceil(part * (pass->limits.calls ? pass->limits.calls : MOST_CALLS));
    const size_t *calls = &pass->sides[0].calls;
    if (pass->limits.calls)
        until = enough = INFINITY;
    double samples = recorder_samples(pass->sides[0].recorder) + ENOUGH_SAMPLES / (double)pass->rounds, end = until;
    do {
        if (!take_batches(pass, most - *calls, end - now(), error))
            return false;
        if ((double)*calls >= part * ENOUGH_CALLS && recorder_samples(pass->sides[0].recorder) >= samples)
            end = fmin(until, enough);
    } while (*calls < most && now() < end);
    for (int i = 0; i < pass->count; i++)
        pass->sides[i].rounds.ends[round] = pass->sides[i].calls;
    return true;
}

static bool take_rounds(Pass *pass, GError **error)
{
    double starting = 0;
    for (size_t round = 0; round < pass->rounds; round++) {
        if (round >= FEWEST_ROUNDS && !pass->limits.calls && now() > pass->started + pass->limits.max_time) {
            pass->rounds = round;
            break;
        }
        /* Every call of a command is a fresh process anyway, and a slow factory would use up the time. */
        if (round == 0 || (!suite_runs_commands(pass->sides[0].measurement.suite) &&
                           starting < pass->limits.max_time / (double)(2 * pass->rounds))) {
            double start = now();
            if (!finish_processes(pass, error) || !start_processes(pass, error))
                return false;
            starting = now() - start;
            if (round == 0)
                pass->started += starting;
        }
        if (!take_round(pass, round, error))
            return false;
    }
    return finish_processes(pass, error);
}

bool pass_carry_out(const Side *sides, int count, const Plan *plan, PassLimits limits, Findings *found,
                    GArray **changed, GError **error)
{
    const Side *lead = &sides[count - 1];
    g_autofree char *name = suite_label(lead->suite, lead->one), *label = g_strconcat("profiling ", name, NULL);
    Progress progress = {.label = label};
    Plan traced = *plan;
    traced.allow_instrumented = true;
    if (limits.calls && count > 1)
        limits.calls = MAX(limits.calls, MOST_ROUNDS);
    g_auto(Pass) pass = {.count = count, .limits = limits, .rounds = count > 1 ? MOST_ROUNDS : 1, .started = now()};
    for (int i = 0; i < count; i++)
        pass.sides[i] = (PassSide){
            {.suite = sides[i].suite, .one = sides[i].one, .plan = &traced, .progress = &progress, .run = sides[i].run},
            .rounds.recording = recording_new()};
    if (!take_rounds(&pass, error))
        return false;
    *found = findings_of(pass.sides[count - 1].rounds.recording);
    if (count > 1)
        *changed = findings_changed(&pass.sides[0].rounds, &pass.sides[1].rounds, pass.rounds);
    return (found->samples && found->typical_functions->len) ||
           fail(error, ERROR_INVALID,
                "no sample fell inside its %zu calls: it needs more of them (--repeats, --max-time), and a launcher "
                "must start it as a descendant of its own",
                found->calls);
}
