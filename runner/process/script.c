/* Runs one of the user's shell scripts. */
#include "process/script.h"
#include "core/model/redact.h"
#include "core/report/render_text.h"
#include "process/child.h"
#include "process/console.h"
#include "process/environment.h"
#include "process/interrupt.h"
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#define TICK_MS 100
#define GRACE_SECONDS 2
#define SHOWN_BYTES 4096
#define KEPT_BYTES (SHOWN_BYTES + REDACT_CONTEXT_BYTES)
#define SHOWN_LINES 12

typedef struct {
    const Script *script;
    pid_t pid;    /* its keeper's */
    int messages; /* -1 once the pipe has ended */
    GString *last_messages;
    gulong pause_us; /* between looks once the pipe has ended, which is usually just before the script does */
    siginfo_t end;
} Child;

static bool start(Child *child, GError **error)
{
    const Script *script = child->script;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail(error, ERROR_INTERNAL, "cannot start a process: %s", g_strerror(errno));
    int output = script->output ? open(script->output, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)
                                : fcntl(ends[1], F_DUPFD_CLOEXEC, 0);
    g_auto(GStrv) environment = environment_with(environment_for_child(), script->variables);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "/bin/sh", "-c", script->text, "/bin/sh", NULL);
    if (script->arguments)
        g_strv_builder_addv(words, (const char **)script->arguments);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    redact_learn_command(argv);
    Keeping keeping = child_keeping(CHILD_IN_OWN_SESSION, GRACE_SECONDS);
    bool started = output < 0 ? fail(error, ERROR_INTERNAL, "cannot keep its output: %s", g_strerror(errno))
                              : g_spawn_async_with_fds(script->directory, argv, environment, G_SPAWN_DO_NOT_REAP_CHILD,
                                                       child_keep, &keeping, &child->pid, -1, output, ends[1], error);
    child->messages = ends[0];
    close(ends[1]);
    if (output >= 0)
        close(output);
    return started;
}

/* Tells whether any messages came. */
static bool take_messages(Child *child, int milliseconds)
{
    char bytes[1 << 16];
    if (poll(&(struct pollfd){.fd = child->messages, .events = POLLIN}, 1, milliseconds) <= 0)
        return false;
    ssize_t length = read(child->messages, bytes, sizeof bytes);
    if (length <= 0) {
        close(child->messages);
        child->messages = -1;
    } else if (child->script->show_output) {
        fwrite(bytes, 1, (size_t)length, stderr);
    } else {
        GString *kept = g_string_append_len(child->last_messages, bytes, length);
        if (kept->len > (size_t)KEPT_BYTES * 2)
            g_string_erase(kept, 0, (gssize)kept->len - KEPT_BYTES);
    }
    return length > 0;
}

/* Waits a moment, and tells whether the script has ended. */
static bool has_ended(Child *child)
{
    if (child->messages >= 0)
        take_messages(child, TICK_MS);
    else
        g_usleep(child->pause_us = MIN(child->pause_us * 2 + 50, (gulong)TICK_MS * 1000));
    return child_has_ended(child->pid, &child->end);
}

/* Always false. */
static bool fail_with_messages(Child *child, const char *reason, GError **error)
{
    take_messages(child, 0);
    g_autofree char *valid = redact_tail(child->last_messages->str, child->last_messages->len, SHOWN_BYTES);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(valid), "\n", -1);
    g_autoptr(GString) message = g_string_new(reason);
    guint count = g_strv_length(lines);
    for (guint i = count > SHOWN_LINES ? count - SHOWN_LINES : 0; i < count; i++) {
        g_autofree char *line = terminal_text(lines[i]);
        g_string_append_printf(message, "\n  %s", line);
    }
    return fail(error, ERROR_INVALID, "%s", message->str);
}

static bool watch(Child *child, GError **error)
{
    const Script *script = child->script;
    g_autofree char *reason = NULL;
    for (gint64 began = g_get_monotonic_time(); !has_ended(child);) {
        gint64 spent = g_get_monotonic_time() - began;
        if (!interrupt_check(error))
            return false;
        if ((double)spent * 1000 > script->timeout) {
            reason = g_strdup_printf("timed out after %s", quantity_format(script->timeout, "ns").text);
            return fail_with_messages(child, reason, error);
        }
        if (!script->show_output)
            progress_show(script->label, (size_t)(spent / G_USEC_PER_SEC), 0);
    }
    if (child->end.si_code == CLD_EXITED && child->end.si_status == 0) {
        take_messages(child, 0);
        return true;
    }
    reason = g_strdup_printf(child->end.si_code == CLD_EXITED ? "exited with status %d" : "was ended by signal %d",
                             child->end.si_status);
    return fail_with_messages(child, reason, error);
}

/* Its messages are still taken, so that a full pipe does not hold up a script that cleans up. */
static void end_family(Child *child)
{
    kill(child->pid, SIGTERM);
    while (!child->end.si_pid && !has_ended(child))
        continue;
    child_reap(child->pid);
}

bool script_run(const Script *script, GError **error)
{
    g_autoptr(GString) last_messages = g_string_new(NULL);
    Child child = {.script = script, .messages = -1, .last_messages = last_messages};
    interrupt_hold();
    bool succeeded = interrupt_check(error) && start(&child, error) && watch(&child, error);
    if (child.pid > 0)
        end_family(&child);
    if (child.messages >= 0)
        close(child.messages);
    interrupt_release();
    return succeeded;
}
