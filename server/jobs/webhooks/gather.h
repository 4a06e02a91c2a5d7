/* Turns new alerts into queued messages. */
#pragma once
#include "app.h"

/* Safe on several servers at once: each alert is queued once for each webhook. With nothing new it only reads. */
bool gather_alerts(const App *app, GError **error);
