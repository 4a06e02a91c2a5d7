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
#define MOST_FLIGHTS 64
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
    DeliveryOutcome outcome; /* its time is 0 until the answer has been judged */
} Flight;

typedef struct {
    const App *app;
    Courier *courier; /* NULL until there is something to send */
    GPtrArray *flights;
    GPtrArray *due; /* of Webhook */
    GError *error;  /* the first */
} Turn;

static void flight_free(Flight *flight)
{
    if (!flight)
        return;
    webhook_free(flight->webhook);
    delivery_free(flight->delivery);
    g_free(flight);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Flight, flight_free)

static GError **first_error(Turn *turn)
{
    return turn->error ? NULL : &turn->error;
}

static bool list_due(Db *db, void *context, GError **error)
{
    Turn *turn = context;
    g_clear_pointer(&turn->due, g_ptr_array_unref);
    turn->due = webhooks_due(db, time_now(), MOST_FLIGHTS - turn->flights->len);
    return true;
}

static bool claim(Db *db, void *context, GError **error)
{
    Flight *flight = context;
    project_free(project_lock_quietly(db, flight->webhook->project));
    int64_t now = time_now();
    delivery_free(flight->delivery);
    flight->delivery = delivery_claim(db, flight->webhook, now, now + LEASE_MS);
    return true;
}

static void take_off(Turn *turn)
{
    if (!store_read(turn->app->store, list_due, turn, first_error(turn)))
        return;
    for (guint i = 0; i < turn->due->len && !jobs_stopping(); i++) {
        g_autoptr(Flight) flight = g_new0(Flight, 1);
        flight->webhook = g_steal_pointer(&turn->due->pdata[i]);
        if (!store_write(turn->app->store, claim, flight, first_error(turn)) || !flight->delivery)
            continue;
        if (!turn->courier)
            turn->courier = courier_new();
        courier_post(turn->courier, flight->webhook, flight->delivery, &flight->answer);
        g_ptr_array_add(turn->flights, g_steal_pointer(&flight));
        courier_wait(turn->courier, 0);
    }
}

TryCounts notify_try_counts(void)
{
    return (TryCounts){delivered_tries, failed_tries};
}

/* The pause doubles with each try. The webhook's other messages rest only briefly, or as the receiver asks, so one
 * that it always refuses does not hold them up. */
static void judge(Flight *flight)
{
    const Answer *answer = &flight->answer;
    int tries = flight->delivery->tries;
    int64_t now = time_now();
    flight->outcome = (DeliveryOutcome){now, answer->status, answer->error, .rest_until = now};
    atomic_fetch_add(answer->error ? &failed_tries : &delivered_tries, 1);
    if (!answer->error)
        return;
    int64_t pause = MIN(FIRST_PAUSE_MS << CLAMP(tries - 1, 0, MOST_TRIES), LONGEST_PAUSE_SECONDS * 1000);
    flight->outcome.rest_until += CLAMP(answer->retry_after_seconds, 1, LONGEST_PAUSE_SECONDS) * 1000;
    flight->outcome.retry_at = tries < MOST_TRIES ? now + pause : 0;
    log_line("webhook %" G_GINT64_FORMAT ": try %d of %d failed with status %d: %s", flight->webhook->id, tries,
             MOST_TRIES, answer->status, answer->error);
}

static bool record(Db *db, void *context, GError **error)
{
    const Flight *flight = context;
    project_free(project_lock_quietly(db, flight->webhook->project));
    if (flight->answer.done)
        delivery_finish(db, flight->webhook, flight->delivery, &flight->outcome);
    else
        delivery_release(db, flight->webhook, flight->delivery);
    return true;
}

/* Records the flights that have their answer, or all of them. While the database is away they are kept, since one that
 * was forgotten would be sent again. Returns whether any was recorded. */
static bool land(Turn *turn, bool all)
{
    guint before = turn->flights->len;
    for (guint i = before; i-- > 0;) {
        Flight *flight = turn->flights->pdata[i];
        if (!flight->answer.done && !all)
            continue;
        if (flight->answer.done && !flight->outcome.time)
            judge(flight);
        g_autoptr(GError) error = NULL;
        if (!store_write(turn->app->store, record, flight, &error) && error->code != ERROR_NOT_FOUND) {
            g_propagate_error(first_error(turn), g_steal_pointer(&error));
            break;
        }
        g_ptr_array_remove_index_fast(turn->flights, i);
    }
    return turn->flights->len < before;
}

/* A turn lasts while anything is in flight, and takes on new work meanwhile. */
static void fly(Turn *turn)
{
    for (int64_t next_look = 0; !jobs_stopping();) {
        if (land(turn, false) || g_get_monotonic_time() >= next_look) {
            gather_alerts(turn->app, first_error(turn));
            take_off(turn);
            next_look = g_get_monotonic_time() + INTERVAL_MS * INT64_C(1000);
        }
        if (!turn->flights->len)
            return;
        courier_wait(turn->courier, INTERVAL_MS);
    }
}

static bool awaits_answers(const Turn *turn)
{
    for (guint i = 0; i < turn->flights->len; i++)
        if (!((const Flight *)turn->flights->pdata[i])->answer.done)
            return true;
    return false;
}

static bool take_turn(const App *app, GError **error)
{
    g_autoptr(GPtrArray) flights = g_ptr_array_new_with_free_func((GDestroyNotify)flight_free);
    Turn turn = {.app = app, .flights = flights};
    fly(&turn);
    for (int64_t end = g_get_monotonic_time() + STOP_GRACE_US; awaits_answers(&turn) && g_get_monotonic_time() < end;)
        courier_wait(turn.courier, INTERVAL_MS);
    g_clear_pointer(&turn.courier, courier_free);
    g_clear_pointer(&turn.due, g_ptr_array_unref);
    land(&turn, true);
    if (turn.error)
        g_propagate_error(error, turn.error);
    return !turn.error;
}

const Job webhook_job = {.name = "webhooks", .interval_ms = INTERVAL_MS, .run = take_turn};
