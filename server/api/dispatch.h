/* Takes a request to its route: matching, access, the transaction and the reply. */
#pragma once
#include "base/app.h"
#include "http/http.h"

/* Borrows the app for as long as the handlers serve. */
HttpHandlers dispatch_handlers(App *app);
