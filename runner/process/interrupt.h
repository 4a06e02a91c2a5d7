/* Ctrl-C, SIGTERM and SIGHUP as a flag, so that the runner ends its children and cleans up before it exits. */
#pragma once
#include "core/base/error.h"

/* The signals are caught from the first hold until its release. Holds nest. A blocking call then fails with EINTR. */
void interrupt_hold(void);
void interrupt_release(void);

/* Makes interrupt_check fail with "out of time" from `ns` from now, until this is called again. INFINITY for never. */
void interrupt_set_deadline(double ns);

/* Fails with "interrupted" once one of the signals has been caught, and ever after. `error` may be NULL. */
bool interrupt_check(GError **error);
