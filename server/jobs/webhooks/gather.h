/* Turns new alerts into queued messages. */
#pragma once
#include "base/app.h"
#include "store/store.h"

/* Safe on several servers at once: each alert is queued once for each webhook. With nothing new it only reads. */
bool gather_alerts(const App *app, GError **error);
