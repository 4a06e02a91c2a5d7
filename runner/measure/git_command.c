/* Runs the git command. */
#include "measure/git_command.h"
#include "measure/child.h"
#include "measure/environment.h"
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

static GStrv git_environment(char *const *variables)
{
    GStrv environment = environment_for_child();
    environment = g_environ_setenv(environment, "LC_ALL", "C", true);
    environment = g_environ_setenv(environment, "GIT_TERMINAL_PROMPT", "0", true);
    environment = g_environ_setenv(environment, "GIT_OPTIONAL_LOCKS", "0", true);
    return environment_with(environment, variables);
}

/* Reads both pipes to their ends, and closes them. False if the deadline comes first. */
static bool drain(struct pollfd pipes[2], GString *const texts[2], gint64 deadline)
{
    bool in_time = true;
    while (in_time && (pipes[0].fd >= 0 || pipes[1].fd >= 0)) {
        int milliseconds = deadline ? (int)CLAMP((deadline - g_get_monotonic_time()) / 1000, 0, G_MAXINT) : -1;
        int ready = milliseconds == 0 ? 0 : poll(pipes, 2, milliseconds);
        in_time = ready > 0 || (ready < 0 && errno == EINTR);
        for (int i = 0; i < 2 && ready > 0; i++) {
            if (!pipes[i].revents)
                continue;
            char bytes[16384];
            ssize_t length = read(pipes[i].fd, bytes, sizeof bytes);
            if (length > 0) {
                g_string_append_len(texts[i], bytes, length);
            } else {
                close(pipes[i].fd);
                pipes[i].fd = -1;
            }
        }
    }
    for (int i = 0; i < 2; i++)
        if (pipes[i].fd >= 0)
            close(pipes[i].fd);
    return in_time;
}

char *git_call(const GitCall *call, const char *const *arguments, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "git");
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_auto(GStrv) environment = git_environment(call->variables);

    GPid child;
    struct pollfd pipes[2] = {{.events = POLLIN}, {.events = POLLIN}};
    if (!g_spawn_async_with_pipes(call->directory, argv, environment, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
                                  call->deadline ? child_detach : NULL, NULL, &child, NULL, &pipes[0].fd, &pipes[1].fd,
                                  error))
        return NULL;

    g_autoptr(GString) output = g_string_new(NULL);
    g_autoptr(GString) complaint = g_string_new(NULL);
    bool in_time = drain(pipes, (GString *const[]){output, complaint}, call->deadline);
    if (!in_time)
        kill(call->deadline ? -child : child, SIGKILL);
    int status = child_reap(child);

    if (!in_time || status != 0) {
        (void)fail(error, ERROR_INTERNAL, "git %s: %s", arguments[0],
                   in_time ? g_strstrip(complaint->str) : "it took too long");
        return NULL;
    }
    if (output->len && output->str[output->len - 1] == '\n')
        g_string_truncate(output, output->len - 1);
    return g_string_free(g_steal_pointer(&output), false);
}
