/* Times a function in this process, and answers questions about its samples. */
#include "lib/latency.h"
#include "core/base/limits.h"
#include "core/base/quantity.h"
#include "core/stats/summarise.h"
#include "lib/instrumentation.h"
#include "lib/work.h"
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NS_PER_MS 1e6

const char *tailmark_status_message(TailmarkStatus status)
{
    switch (status) {
    case TAILMARK_OK:
        return "no error";
    case TAILMARK_BAD_FRAMES:
        return "frames must be at least 1, and at most 1,000,000,000";
    case TAILMARK_BAD_WARMUP:
        return "warmup must not be negative, nor above 1,000,000,000";
    case TAILMARK_BAD_REPEATS:
        return "repeats must be at least 1, and at most 5,000,000";
    case TAILMARK_BAD_SAMPLE:
        return "a sample must be finite and not negative";
    case TAILMARK_BAD_BUDGET:
        return "a budget needs a percentile between 0 and 100, and either a limit or a frame rate above 0";
    case TAILMARK_MISSING_ARGUMENT:
        return "a required argument is NULL or empty";
    case TAILMARK_NO_MEMORY:
        return "out of memory";
    case TAILMARK_WRITE_FAILED:
        return "the run document could not be written";
    }
    return "unknown status";
}

void tailmark_latency_free(TailmarkLatency *latency)
{
    if (!latency)
        return;
    free(latency->samples);
    free(latency->sorted);
    free(latency->undisturbed);
    free(latency->causes.calls);
    free(latency);
}

TailmarkStatus latency_check_counts(int frames, int warmup, int repeats)
{
    if (frames < 1 || frames > LIMIT_COUNT)
        return TAILMARK_BAD_FRAMES;
    if (warmup < 0 || warmup > LIMIT_COUNT)
        return TAILMARK_BAD_WARMUP;
    if (repeats < 1 || repeats > LIMIT_SAMPLES)
        return TAILMARK_BAD_REPEATS;
    return TAILMARK_OK;
}

static TailmarkStatus latency_new(const void *source, int frames, int warmup, int repeats, TailmarkLatency **out)
{
    if (out)
        *out = NULL;
    TailmarkStatus status = latency_check_counts(frames, warmup, repeats);
    if (status != TAILMARK_OK)
        return status;
    if (!source || !out)
        return TAILMARK_MISSING_ARGUMENT;

    TailmarkLatency *latency = malloc(sizeof *latency);
    if (!latency)
        return TAILMARK_NO_MEMORY;
    *latency = (TailmarkLatency){
        .samples = samples_allocate(repeats), .sorted = samples_allocate(repeats), .frames = frames, .warmup = warmup};
    if (!latency->samples || !latency->sorted) {
        tailmark_latency_free(latency);
        return TAILMARK_NO_MEMORY;
    }
    *out = latency;
    return TAILMARK_OK;
}

__attribute__((format(printf, 2, 3))) static void say(TailmarkLatency *latency, const char *format, ...)
{
    size_t used = strlen(latency->description);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(latency->description + used, sizeof latency->description - used, format, arguments);
    va_end(arguments);
}

static void describe(TailmarkLatency *latency)
{
    const Summary *summary = &latency->summary;
    latency->description[0] = '\0';
    say(latency, "p50 %s, ", quantity_format(summary->p50.value, "ns").text);
    if (summary_is_few_rounds(summary))
        say(latency, "range %s to %s", quantity_format(summary->min, "ns").text,
            quantity_format(summary->max, "ns").text);
    else
        say(latency, "p95 %s, p99 %s", quantity_format(summary->p95.value, "ns").text,
            quantity_format(summary->p99.value, "ns").text);
    if (latency->frames > 1)
        say(latency, "; %s a frame", quantity_format(summary->p50.value / latency->frames, "ns").text);
    say(latency, latency->frames > 1 ? ", %s" : "; %s",
        quantity_format(tailmark_fps(latency), latency->frames > 1 ? "fps" : "calls a second").text);
    say(latency, "; %zu sample%s", summary->n, summary->n == 1 ? "" : "s");
    if (!summary_tail_is_trustworthy(summary))
        say(latency, "; the tail cannot be trusted below %d samples", P99_FEWEST_SAMPLES);
    TailStory story = summary_tail_story(summary);
    if (*story.text)
        say(latency, "; %s", story.text);

    const char *lead = "; doubts: ";
    for (const DoubtText *doubt = doubt_texts; doubt->name; doubt++)
        if (summary->doubts & doubt->bit && !doubt->quiet && doubt->bit != DOUBT_FEW_SAMPLES) {
            say(latency, "%s%s", lead, doubt->name);
            lead = ", ";
        }
    if (latency->instrumentation)
        say(latency, "; distorted by %s", latency->instrumentation);
}

TailmarkStatus latency_summarise(TailmarkLatency **out, size_t count)
{
    TailmarkLatency *latency = *out;
    if (causes_show_disturbance(&latency->causes) && !(latency->undisturbed = samples_allocate((int64_t)count))) {
        tailmark_latency_free(latency);
        *out = NULL;
        return TAILMARK_NO_MEMORY;
    }
    latency->summary = summary_of_samples(latency->samples, count, SAMPLE_CALL, &latency->conditions, latency->sorted);
    summary_add_causes(&latency->summary, &latency->causes, latency->samples, latency->sorted, latency->undisturbed);
    describe(latency);
    return TAILMARK_OK;
}

TailmarkStatus tailmark_time_callable(void (*call)(void *), void *context, int frames, int warmup, int repeats,
                                      TailmarkLatency **out)
{
    TailmarkStatus status = latency_new((const void *)call, frames, warmup, repeats, out);
    if (status != TAILMARK_OK)
        return status;
    TailmarkLatency *latency = *out;

    int64_t done = 0, start = clock_ns(CLOCK_MONOTONIC);
    double cpu_before = clock_cpu_ns();
    work_time(&(TailmarkWork){.operation = call, .context = context}, &(Batch){.warmup = warmup,
                                                                               .count = repeats,
                                                                               .samples = latency->samples,
                                                                               .done = &done,
                                                                               .causes = &latency->causes});
    double cpu = clock_cpu_ns() - cpu_before, wall = (double)(clock_ns(CLOCK_MONOTONIC) - start);

    latency->instrumentation = instrumentation_of_process(getpid());
    latency->conditions = (Conditions){.cpu_ratio = wall > 0 ? cpu / wall : 0,
                                       .clock_step_ns = clock_step_ns(),
                                       .overridden = latency->instrumentation != NULL};
    causes_keep_slow(&latency->causes, latency->samples, (size_t)repeats, latency->sorted);
    return latency_summarise(out, (size_t)repeats);
}

TailmarkStatus tailmark_latency_from_samples(const double *samples_ns, int count, int frames, int warmup,
                                             TailmarkLatency **out)
{
    TailmarkStatus status = latency_new(samples_ns, frames, warmup, count, out);
    if (status != TAILMARK_OK)
        return status;
    for (int i = 0; i < count; i++) {
        if (!isfinite(samples_ns[i]) || samples_ns[i] < 0) {
            tailmark_latency_free(*out);
            *out = NULL;
            return TAILMARK_BAD_SAMPLE;
        }
        (*out)->samples[i] = samples_ns[i];
    }
    (*out)->conditions.clock_step_ns = clock_step_ns();
    return latency_summarise(out, (size_t)count);
}

static Estimate estimate(const TailmarkLatency *latency, double percentile)
{
    if (!(percentile >= 0 && percentile <= 100))
        return (Estimate){NAN, NAN, NAN};
    return quantile_estimate(latency->sorted, latency->summary.n, percentile / 100);
}

double tailmark_percentile_ms(const TailmarkLatency *latency, double percentile)
{
    return estimate(latency, percentile).value / NS_PER_MS;
}

void tailmark_interval_ms(const TailmarkLatency *latency, double percentile, double *low, double *high)
{
    Estimate found = estimate(latency, percentile);
    *low = found.low / NS_PER_MS;
    *high = found.high / NS_PER_MS;
}

double tailmark_p50_ms(const TailmarkLatency *latency)
{
    return latency->summary.p50.value / NS_PER_MS;
}

double tailmark_p95_ms(const TailmarkLatency *latency)
{
    return latency->summary.p95.value / NS_PER_MS;
}

double tailmark_p99_ms(const TailmarkLatency *latency)
{
    return latency->summary.p99.value / NS_PER_MS;
}

double tailmark_ms_per_frame(const TailmarkLatency *latency)
{
    return tailmark_p50_ms(latency) / latency->frames;
}

double tailmark_fps(const TailmarkLatency *latency)
{
    return 1000 / tailmark_ms_per_frame(latency);
}

bool tailmark_tail_is_trustworthy(const TailmarkLatency *latency)
{
    return summary_tail_is_trustworthy(&latency->summary);
}

bool tailmark_tail_causes(const TailmarkLatency *latency, double *cpu, double *blocked, double *preempted)
{
    TailCauses causes = latency->summary.causes;
    *cpu = causes.known ? tail_running(causes) / 100.0 : NAN;
    *blocked = causes.known ? causes.blocked / 100.0 : NAN;
    *preempted = causes.known ? causes.preempted / 100.0 : NAN;
    return causes.known;
}

double tailmark_undisturbed_p99_ms(const TailmarkLatency *latency)
{
    return summary_undisturbed_p99(&latency->summary) / NS_PER_MS;
}

const double *tailmark_samples_ns(const TailmarkLatency *latency)
{
    return latency->samples;
}

size_t tailmark_sample_count(const TailmarkLatency *latency)
{
    return latency->summary.n;
}

int tailmark_warmup(const TailmarkLatency *latency)
{
    return latency->warmup;
}

int tailmark_frames(const TailmarkLatency *latency)
{
    return latency->frames;
}

const char *tailmark_describe(const TailmarkLatency *latency)
{
    return latency->description;
}

const char *tailmark_instrumentation(const TailmarkLatency *latency)
{
    return latency->instrumentation;
}

bool tailmark_doubt(const TailmarkLatency *latency, size_t index, TailmarkDoubt *out)
{
    for (const DoubtText *doubt = doubt_texts; doubt->name; doubt++)
        if (latency->summary.doubts & doubt->bit && index-- == 0) {
            *out = (TailmarkDoubt){doubt->name, doubt->meaning, doubt->advice, doubt->quiet};
            return true;
        }
    return false;
}

bool budget_from_public(const TailmarkBudget *given, Budget *budget)
{
    *budget = (Budget){.percentile = given->percentile, .limit = given->limit_ms * NS_PER_MS, .fps = given->fps};
    bool one_bound = (budget->limit > 0 && budget->fps == 0) || (budget->fps > 0 && budget->limit == 0);
    return one_bound && isfinite(budget->limit + budget->fps) && budget->percentile > 0 && budget->percentile < 100;
}

TailmarkStatus tailmark_judge(const TailmarkLatency *latency, const TailmarkBudget *budget, TailmarkVerdict *out)
{
    static const TailmarkVerdict verdicts[] = {
        [BUDGET_MET] = TAILMARK_MET, [BUDGET_MISSED] = TAILMARK_MISSED, [BUDGET_UNPROVEN] = TAILMARK_UNPROVEN};
    if (!latency || !budget || !out)
        return TAILMARK_MISSING_ARGUMENT;
    Budget checked;
    if (!budget_from_public(budget, &checked))
        return TAILMARK_BAD_BUDGET;
    BudgetSamples samples = {.sorted = latency->sorted,
                             .n = latency->summary.n,
                             .kind = SAMPLE_CALL,
                             .frames = latency->frames,
                             .is_time = true,
                             .clock_step = latency->conditions.clock_step_ns,
                             .undisturbed = latency->undisturbed,
                             .in_order = &(CallsInOrder){latency->samples, latency->summary.n, &latency->causes},
                             .result_count = 1};
    *out = verdicts[budget_judge(&checked, samples).verdict];
    return TAILMARK_OK;
}
