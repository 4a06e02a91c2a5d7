/* The environment of whatever the runner starts. */
#include "process/environment.h"

static const char *const secret_patterns[] = {
    "TAILMARK_*TOKEN*",   "TAILMARK_*SECRET*",    "GITHUB_*TOKEN",    "GITHUB_PAT",        "GH_*TOKEN",
    "INPUT_*TOKEN",       "ACTIONS_*TOKEN",       "GITLAB_*TOKEN",    "GL_TOKEN",          "GLAB_TOKEN",
    "CI_*TOKEN",          "CI_JOB_JWT*",          "CI_*PASSWORD",     "CI_REPOSITORY_URL", /* holds the job's token */
    "GITEA_TOKEN",        "FORGEJO_TOKEN",        "BITBUCKET_*TOKEN", "BUILDKITE_*TOKEN",  "CIRCLE_*TOKEN*",
    "SYSTEM_ACCESSTOKEN", "AZURE_DEVOPS_EXT_PAT",
};

static const char *const thread_variables[] = {
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "GOTO_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS",
    "NUMEXPR_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "RAYON_NUM_THREADS",
    "POLARS_MAX_THREADS",
    "OPENCV_FOR_THREADS_NUM",
    "JULIA_NUM_THREADS",
    "TF_NUM_INTRAOP_THREADS",
    "TF_NUM_INTEROP_THREADS",
};

bool environment_is_secret(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(secret_patterns); i++)
        if (g_pattern_match_simple(secret_patterns[i], name))
            return true;
    return false;
}

static bool is_secret(const char *entry, bool spares_forges)
{
    g_autofree char *name = g_strndup(entry, strcspn(entry, "="));
    if (spares_forges && !g_str_has_prefix(name, "TAILMARK_"))
        return false;
    /* The server's address may hold a proxy's password. */
    return environment_is_secret(name) || (g_str_equal(name, "TAILMARK_SERVER") && strchr(entry, '@'));
}

static GStrv without_secrets(bool spares_forges)
{
    g_auto(GStrv) all = g_get_environ();
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (char **entry = all; *entry; entry++)
        if (!is_secret(*entry, spares_forges))
            g_strv_builder_add(kept, *entry);
    return g_strv_builder_end(kept);
}

GStrv environment_for_child(void)
{
    return without_secrets(false);
}

GStrv environment_for_fetch(void)
{
    return without_secrets(true);
}

GStrv environment_with(GStrv environment, char *const *variables)
{
    for (; variables && *variables; variables++) {
        g_auto(GStrv) pair = g_strsplit(*variables, "=", 2);
        environment = g_environ_setenv(environment, pair[0], pair[1], TRUE);
    }
    return environment;
}

GStrv environment_with_threads(GStrv environment, int threads)
{
    g_autofree char *count = g_strdup_printf("%d", threads);
    for (size_t i = 0; i < G_N_ELEMENTS(thread_variables); i++)
        environment = g_environ_setenv(environment, thread_variables[i], count, TRUE);
    return environment;
}
