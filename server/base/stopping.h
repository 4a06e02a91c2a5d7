/* Whether the server has been asked to stop, which long work looks at now and then. Safe on any thread. */
#pragma once
#include <stdbool.h>

void server_begin_stopping(void);
bool server_is_stopping(void);

/* Sleeps that long, or until the server is stopping, and then gives false. */
bool server_pause(int ms);
