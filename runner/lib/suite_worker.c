/* A C suite's side of `tailmark suite`. One process serves one case, so its state is the file's own. */
#include "lib/channel.h"
#include "lib/counting.h"
#include "lib/work.h"
#include <errno.h>
#include <locale.h>
#include <malloc.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const TailmarkSuite *served;
static const TailmarkCase *chosen;
static TailmarkWork work;
static JsonWriter *recording; /* open while the factory runs */
static int threads_before;
static bool built;

const char *tailmark_param(const char *name)
{
    char variable[256];
    snprintf(variable, sizeof variable, CHANNEL_PARAM_PREFIX "%s", name);
    return getenv(variable);
}

double tailmark_param_number(const char *name)
{
    const char *text = tailmark_param(name);
    locale_t plain = text ? newlocale(LC_ALL_MASK, "C", NULL) : NULL;
    if (!plain)
        return NAN;
    char *end;
    double value = strtod_l(text, &end, plain);
    freelocale(plain);
    return end == text || *end ? NAN : value;
}

void tailmark_record(const char *name, const char *text)
{
    if (recording && name)
        json_string(recording, name, text);
}

static void list_number(JsonWriter *reply, const char *key, double value)
{
    if (value != 0)
        json_number(reply, key, value);
}

static void list_case(JsonWriter *reply, const TailmarkCase *declared)
{
    json_begin_object(reply, NULL);
    json_string(reply, "id", declared->id);
    json_string(reply, "version", declared->version);
    json_string(reply, "params", declared->params);
    json_string(reply, "tags", declared->tags);
    json_string(reply, "metadata", declared->metadata);
    json_string(reply, "group", declared->group);
    json_string(reply, "budget", declared->budget);
    list_number(reply, "frames", declared->frames);
    list_number(reply, "rounds", declared->rounds);
    list_number(reply, "threads", declared->threads);
    list_number(reply, "timeout", declared->timeout);
    list_number(reply, "rate", declared->rate);
    list_number(reply, "concurrency", declared->concurrency);
    if (declared->warmup)
        json_int(reply, "warmup", declared->warmup == TAILMARK_NO_WARMUP ? 0 : declared->warmup);
    json_end_object(reply);
}

static const char *list(JsonWriter *reply)
{
    json_string(reply, "name", served->name);
    json_string(reply, "version", served->version);
    json_string(reply, "sources", served->sources);
    json_string(reply, "sets", served->sets);
    list_number(reply, "threads", served->threads);
    json_begin_array(reply, "cases");
    for (size_t i = 0; i < served->case_count; i++)
        list_case(reply, &served->cases[i]);
    json_end_array(reply);
    return NULL;
}

static const char *build(const char *id, JsonWriter *reply)
{
    for (size_t i = 0; i < served->case_count; i++)
        if (served->cases[i].id && strcmp(served->cases[i].id, id) == 0)
            chosen = &served->cases[i];
    if (!chosen || !chosen->factory)
        return "the case has no factory";
    const char *threads = getenv(CHANNEL_THREADS_VARIABLE);
    if (chosen->set_threads && threads) {
        threads_before = chosen->get_threads ? chosen->get_threads() : 0;
        chosen->set_threads((int)strtol(threads, NULL, 10));
    }

    json_begin_object(reply, "metadata");
    recording = reply;
    const char *failure = chosen->factory(&work);
    recording = NULL;
    json_end_object(reply);
    json_int(reply, "operation", (int64_t)(uintptr_t)work.operation);
    built = !failure;
    if (built && (!work.operation || !work.validate))
        return "the factory must set both `operation` and `validate`";
    return failure;
}

static const char *time_calls(const Batch *batch)
{
    work_time(&work, batch);
    return NULL;
}

static const char *pace_calls(Pacer *pacer)
{
    work_pace(&work, pacer);
    return NULL;
}

static const char *prepare(JsonWriter *reply)
{
    work_set_up(&work);
    malloc_trim(0); /* else the operation could reuse what the factory freed, unseen */
    return NULL;
}

static void call_and_wait(void *context)
{
    work.operation(context);
    if (work.wait)
        work.wait(context);
}

static const char *call(JsonWriter *reply)
{
    call_and_wait(work.context);
    return NULL;
}

static const char *count(char *arguments)
{
    counting_call(work.wait ? call_and_wait : work.operation, work.context);
    return NULL;
}

static const char *validate(JsonWriter *reply)
{
    return work.validate(work.context);
}

int tailmark_suite_main(const TailmarkSuite *suite)
{
    static const Handlers handlers = {.list = list,
                                      .build = build,
                                      .time = time_calls,
                                      .pace = pace_calls,
                                      .prepare = prepare,
                                      .call = call,
                                      .count = count,
                                      .validate = validate};
    ChannelPage *page = channel_open();
    if (!page) {
        fprintf(stderr, "This is a suite of benchmarks for Tailmark " TAILMARK_VERSION ". Run: tailmark suite %s\n",
                program_invocation_name);
        return 2;
    }
    served = suite;
    bool ended_well = channel_serve(page, &handlers);
    if (built && work.release)
        work.release(work.context);
    if (threads_before)
        chosen->set_threads(threads_before);
    return ended_well ? 0 : 2;
}
