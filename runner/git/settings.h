/* Hands a clone's settings to git in a scratch repository. They travel in the environment, which keeps credentials off
 * the disk and out of the process list. */
#pragma once
#include <glib.h>

/* The names of what a CI's checkout step leaves in the clone's own configuration to reach the remote, as alternatives
 * of a regular expression. */
#define GIT_REMOTE_SETTINGS "http\\.|credential\\.|url\\.|protocol\\.|core\\.sshcommand$|remote\\.origin\\.url$"

/* Adds "NAME=VALUE" entries (for g_free) that stand for `settings`, lines as `git config --get-regexp` prints them. */
void git_settings_add(GPtrArray *variables, const char *settings);

/* Adds one setting to those of a whole environment, which it takes over. */
GStrv git_setting_add(GStrv environment, const char *key, const char *value);
