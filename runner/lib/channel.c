/* A worker's side of the channel. */
#include "lib/channel.h"
#include "core/base/secrets.h"
#include <ctype.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

ChannelPage *channel_open(void)
{
    const char *version = getenv(CHANNEL_VARIABLE);
    if (!version || strcmp(version, CHANNEL_VERSION) != 0)
        return NULL;
    unsetenv(CHANNEL_VARIABLE);
    ChannelPage *page = mmap(NULL, sizeof *page, PROT_READ | PROT_WRITE, MAP_SHARED, CHANNEL_PAGE, 0);
    close(CHANNEL_PAGE);
    return page != MAP_FAILED && fcntl(CHANNEL_SOCKET, F_SETFD, FD_CLOEXEC) == 0 ? page : NULL;
}

/* Moves to a CPU, and is then as free as before. */
static void start_on(long cpu)
{
    cpu_set_t allowed, one;
    if (cpu < 0 || cpu >= CPU_SETSIZE || sched_getaffinity(0, sizeof allowed, &allowed) != 0 ||
        !CPU_ISSET(cpu, &allowed))
        return;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    sched_setaffinity(0, sizeof one, &one);
    sched_setaffinity(0, sizeof allowed, &allowed);
}

static const char *answer_time(ChannelPage *page, const Handlers *handlers, char *arguments, JsonWriter *reply)
{
    Causes causes = {0};
    Batch batch = {.done = &page->done, .channel = CHANNEL_SOCKET};
    batch.warmup = strtol(arguments, &arguments, 10);
    batch.count = strtol(arguments, &arguments, 10);
    batch.samples = samples_allocate(batch.count);
    if (!batch.samples)
        return tailmark_status_message(TAILMARK_NO_MEMORY);
    batch.starts = getenv(CHANNEL_PROFILING_VARIABLE) ? samples_allocate(batch.count) : NULL;
    long first_cpu = strtol(arguments, NULL, 10); /* named only for the two calls of a pair */
    batch.in_pair = first_cpu >= 0;
    batch.causes = batch.in_pair ? NULL : &causes;
    start_on(first_cpu);

    int64_t start = clock_ns(CLOCK_MONOTONIC);
    double cpu_before = clock_cpu_ns();
    const char *failure = handlers->time(&batch);
    double cpu = clock_cpu_ns() - cpu_before;
    json_int(reply, "wall_ns", clock_ns(CLOCK_MONOTONIC) - start);
    json_number(reply, "cpu_ns", cpu);
    json_numbers(reply, "samples", batch.samples, failure ? 0 : (size_t)batch.count);
    if (batch.starts)
        json_numbers(reply, "starts", batch.starts, failure ? 0 : (size_t)batch.count);
    causes_write(reply, &causes);
    free(causes.calls);
    free(batch.samples);
    free(batch.starts);
    return failure;
}

static const char *answer_pace(ChannelPage *page, const Handlers *handlers, JsonWriter *reply)
{
    Pacer *pacer = pacer_start(CHANNEL_SCHEDULE, &page->done, CHANNEL_SOCKET);
    if (!pacer)
        return tailmark_status_message(TAILMARK_NO_MEMORY);
    const char *failure = handlers->pace(pacer);
    pacer_finish(pacer, reply);
    return failure;
}

static const char *answer(ChannelPage *page, const Handlers *handlers, char *request, JsonWriter *reply)
{
    const char *verb = strsep(&request, " ");
    if (strcmp(verb, "time") == 0 && request)
        return answer_time(page, handlers, request, reply);
    if (strcmp(verb, "count") == 0 && handlers->count)
        return handlers->count(request);
    if (strcmp(verb, "pace") == 0)
        return answer_pace(page, handlers, reply);
    json_int(reply, "pid", getpid());
    if (strcmp(verb, "build") == 0 && request)
        return handlers->build(request, reply);

    const char *(*handler)(JsonWriter *) = NULL;
    if (strcmp(verb, "list") == 0)
        handler = handlers->list;
    else if (strcmp(verb, "prepare") == 0)
        handler = handlers->prepare;
    else if (strcmp(verb, "call") == 0)
        handler = handlers->call;
    else if (strcmp(verb, "validate") == 0)
        handler = handlers->validate;
    else if (strcmp(verb, "facts") == 0)
        handler = handlers->facts;
    return handler ? handler(reply) : NULL;
}

static bool is_ascii(const char *text)
{
    while (*text && isascii((unsigned char)*text))
        text++;
    return !*text;
}

/* Other bytes than ASCII might not be valid in JSON. */
static void write_secret_variables(JsonWriter *reply)
{
    json_begin_array(reply, "variables");
    for (char **entry = environ; entry && *entry; entry++)
        if (secret_variable(*entry) && is_ascii(*entry))
            json_string(reply, NULL, *entry);
    json_end_array(reply);
}

bool channel_serve(ChannelPage *page, const Handlers *handlers)
{
    FILE *requests = fdopen(CHANNEL_SOCKET, "r");
    if (!requests)
        return false;
    char *line = NULL;
    size_t capacity = 0;
    bool sent = true;
    while (sent && getline(&line, &capacity, requests) > 0) {
        line[strcspn(line, "\n")] = '\0';
        JsonWriter reply = {0};
        json_begin_object(&reply, NULL);
        const char *failure = answer(page, handlers, line, &reply);
        if (failure)
            json_string(&reply, "error", failure);
        if (failure || !strstr("time prepare call", line)) /* the verb: add nothing to what is timed or weighed */
            write_secret_variables(&reply);
        json_end_object(&reply);
        char *text = json_finish(&reply);
        sent = text && dprintf(CHANNEL_SOCKET, "%s\n", text) > 0;
        free(text);
    }
    free(line);
    fclose(requests);
    return sent;
}
