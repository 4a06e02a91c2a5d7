/* The background job: leases messages that are due, sends them side by side, and records how each try ended. */
#include "jobs/webhooks/job.h"
#include "base/log.h"
#include "core/json/fields.h"
#include "jobs/jobs.h"
#include "jobs/webhooks/gather.h"
#include "jobs/webhooks/sender.h"
#include "store/history/projects.h"
#include <stdatomic.h>

#define INTERVAL_MS 250
#define MOST_AT_ONCE 64
#define LEASE_MS (3 * POST_TIMEOUT_SECONDS * INT64_C(1000)) /* leaves room for slow writes and unequal clocks */
#define STOP_GRACE_US G_USEC_PER_SEC                        /* for answers to posts under way */
#define MOST_TRIES 36                                       /* about a day */
#define FIRST_PAUSE_MS INT64_C(1000)
#define LONGEST_PAUSE_SECONDS INT64_C(3600)

static _Atomic uint64_t delivered_tries, failed_tries;

/* One try of one message. */
typedef struct {
    Webhook *webhook;
    Delivery *delivery;
    Answer answer;
    DeliveryOutcome outcome; /* its time is 0 until decide_outcome has run */
} Attempt;

typedef struct {
    const App *app;
    Sender *sender; /* NULL until there is something to send */
    GPtrArray *attempts;
    GPtrArray *due; /* of Webhook */
    GError *error;  /* the first */
} Pass;

static void attempt_free(Attempt *attempt)
{
    if (!attempt)
        return;
    webhook_free(attempt->webhook);
    delivery_free(attempt->delivery);
    g_free(attempt);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Attempt, attempt_free)

static GError **first_error(Pass *pass)
{
    return pass->error ? NULL : &pass->error;
}

static bool list_due(Db *db, void *context, GError **error)
{
    Pass *pass = context;
    g_clear_pointer(&pass->due, g_ptr_array_unref);
    pass->due = webhooks_due(db, time_now(), MOST_AT_ONCE - pass->attempts->len);
    return true;
}

static bool claim(Db *db, void *context, GError **error)
{
    Attempt *attempt = context;
    project_free(project_lock_quietly(db, attempt->webhook->project));
    int64_t now = time_now();
    delivery_free(attempt->delivery);
    attempt->delivery = delivery_claim(db, attempt->webhook, now, now + LEASE_MS);
    return true;
}

static void start_posts(Pass *pass)
{
    if (!store_read(pass->app->store, list_due, pass, first_error(pass)))
        return;
    for (guint i = 0; i < pass->due->len && !server_is_stopping(); i++) {
        g_autoptr(Attempt) attempt = g_new0(Attempt, 1);
        attempt->webhook = g_steal_pointer(&pass->due->pdata[i]);
        if (!store_write(pass->app->store, claim, attempt, first_error(pass)) || !attempt->delivery)
            continue;
        if (!pass->sender)
            pass->sender = sender_new();
        sender_post(pass->sender, attempt->webhook, attempt->delivery, &attempt->answer);
        g_ptr_array_add(pass->attempts, g_steal_pointer(&attempt));
        sender_wait(pass->sender, 0);
    }
}

TryCounts webhook_try_counts(void)
{
    return (TryCounts){delivered_tries, failed_tries};
}

/* The pause doubles with each try. The webhook's other messages rest only briefly, or as the receiver asks, so one
 * that it always refuses does not hold them up. */
static void decide_outcome(Attempt *attempt)
{
    const Answer *answer = &attempt->answer;
    int tries = attempt->delivery->tries;
    int64_t now = time_now();
    attempt->outcome = (DeliveryOutcome){now, answer->status, answer->error, .rest_until = now};
    atomic_fetch_add(answer->error ? &failed_tries : &delivered_tries, 1);
    if (!answer->error)
        return;
    int64_t pause = MIN(FIRST_PAUSE_MS << CLAMP(tries - 1, 0, MOST_TRIES), LONGEST_PAUSE_SECONDS * 1000);
    attempt->outcome.rest_until += CLAMP(answer->retry_after_seconds, 1, LONGEST_PAUSE_SECONDS) * 1000;
    attempt->outcome.retry_at = tries < MOST_TRIES ? now + pause : 0;
    log_line("webhook %" G_GINT64_FORMAT ": try %d of %d failed with status %d: %s", attempt->webhook->id, tries,
             MOST_TRIES, answer->status, answer->error);
}

static bool record(Db *db, void *context, GError **error)
{
    const Attempt *attempt = context;
    project_free(project_lock_quietly(db, attempt->webhook->project));
    if (attempt->answer.done)
        delivery_finish(db, attempt->webhook, attempt->delivery, &attempt->outcome);
    else
        delivery_release(db, attempt->webhook, attempt->delivery);
    return true;
}

/* Records the attempts that have their answer, or all of them. While the database is away they are kept, since one that
 * was forgotten would be sent again. Returns whether any was recorded. */
static bool record_answers(Pass *pass, bool all)
{
    guint before = pass->attempts->len;
    for (guint i = before; i-- > 0;) {
        Attempt *attempt = pass->attempts->pdata[i];
        if (!attempt->answer.done && !all)
            continue;
        if (attempt->answer.done && !attempt->outcome.time)
            decide_outcome(attempt);
        g_autoptr(GError) error = NULL;
        if (!store_write(pass->app->store, record, attempt, &error) && error->code != ERROR_NOT_FOUND) {
            g_propagate_error(first_error(pass), g_steal_pointer(&error));
            break;
        }
        g_ptr_array_remove_index_fast(pass->attempts, i);
    }
    return pass->attempts->len < before;
}

/* A pass lasts while any attempt is under way, and takes on new work meanwhile. */
static void post_while_due(Pass *pass)
{
    for (int64_t next_look = 0; !server_is_stopping();) {
        if (record_answers(pass, false) || g_get_monotonic_time() >= next_look) {
            gather_alerts(pass->app, first_error(pass));
            start_posts(pass);
            next_look = g_get_monotonic_time() + INTERVAL_MS * INT64_C(1000);
        }
        if (!pass->attempts->len)
            return;
        sender_wait(pass->sender, INTERVAL_MS);
    }
}

static bool awaits_answers(const Pass *pass)
{
    for (guint i = 0; i < pass->attempts->len; i++)
        if (!((const Attempt *)pass->attempts->pdata[i])->answer.done)
            return true;
    return false;
}

static bool run_once(const App *app, GError **error)
{
    g_autoptr(GPtrArray) attempts = g_ptr_array_new_with_free_func((GDestroyNotify)attempt_free);
    Pass pass = {.app = app, .attempts = attempts};
    post_while_due(&pass);
    for (int64_t end = g_get_monotonic_time() + STOP_GRACE_US; awaits_answers(&pass) && g_get_monotonic_time() < end;)
        sender_wait(pass.sender, INTERVAL_MS);
    g_clear_pointer(&pass.sender, sender_free);
    g_clear_pointer(&pass.due, g_ptr_array_unref);
    record_answers(&pass, true);
    if (pass.error)
        g_propagate_error(error, pass.error);
    return !pass.error;
}

const Job webhook_job = {.name = "webhooks", .interval_ms = INTERVAL_MS, .run = run_once};
