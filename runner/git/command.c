/* Runs the git command. */
#include "git/command.h"
#include "git/settings.h"
#include "process/child.h"
#include "process/environment.h"
#include "process/files.h"
#include "process/interrupt.h"
#include <poll.h>
#include <unistd.h>

#define TICK_MS 100
#define GRACE_SECONDS 1

static char *workspace;

void git_trust_workspace(const char *folder)
{
    free(workspace);
    workspace = folder ? realpath(folder, NULL) : NULL;
}

/* Names as safe each folder from `directory` up to the workspace. A repository above the workspace stays unsafe. */
static GStrv with_safe_folders(GStrv environment, const char *directory)
{
    g_autofree char *folder = workspace ? realpath(directory ? directory : ".", NULL) : NULL;
    for (; folder && path_below(workspace, folder); *strrchr(folder, '/') = '\0')
        environment = git_setting_add(environment, "safe.directory", folder);
    return environment;
}

static GStrv git_environment(const GitCall *call)
{
    GStrv environment = call->reaches_remote ? environment_for_fetch() : environment_for_child();
    environment = g_environ_setenv(environment, "LC_ALL", "C", true);
    environment = g_environ_setenv(environment, "GIT_TERMINAL_PROMPT", "0", true);
    environment = g_environ_setenv(environment, "GIT_OPTIONAL_LOCKS", "0", true);
    return with_safe_folders(environment_with(environment, call->variables), call->directory);
}

static bool may_go_on(const GitCall *call, GError **error)
{
    if (call->deadline && g_get_monotonic_time() >= call->deadline)
        return fail(error, ERROR_INTERNAL, "it took too long");
    return !call->interruptible || interrupt_check(error);
}

/* Reads both pipes to their ends, unless git must be stopped first, and closes them. */
static bool drain(const GitCall *call, struct pollfd pipes[2], GString *const texts[2], GError **error)
{
    bool going = true;
    while ((pipes[0].fd >= 0 || pipes[1].fd >= 0) && (going = may_go_on(call, error))) {
        int ready = poll(pipes, 2, TICK_MS);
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
    return going;
}

char *git_call(const GitCall *call, const char *const *arguments, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "git");
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_auto(GStrv) environment = git_environment(call);

    GPid child;
    KeeperSettings keeper = keeper_settings(call->deadline ? CHILD_IN_OWN_SESSION : CHILD_IN_FOREGROUND, GRACE_SECONDS);
    struct pollfd pipes[2] = {{.events = POLLIN}, {.events = POLLIN}};
    if (!g_spawn_async_with_pipes(call->directory, argv, environment, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
                                  child_keep, &keeper, &child, NULL, &pipes[0].fd, &pipes[1].fd, error))
        return NULL;

    g_autoptr(GString) output = g_string_new(NULL);
    g_autoptr(GString) complaint = g_string_new(NULL);
    if (!drain(call, pipes, (GString *const[]){output, complaint}, error)) {
        child_end(child);
        if (interrupt_check(NULL))
            g_prefix_error(error, "git %s: ", arguments[0]);
        return NULL;
    }
    if (child_reap(child) != 0) {
        (void)fail(error, ERROR_INTERNAL, "git %s: %s", arguments[0], g_strstrip(complaint->str));
        return NULL;
    }
    if (output->len && output->str[output->len - 1] == '\n')
        g_string_truncate(output, output->len - 1);
    return g_string_free(g_steal_pointer(&output), false);
}
