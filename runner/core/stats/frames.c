/* Plays calls against a schedule. Each stall is one event, weighted by the frames that it makes late, and the interval
 * is Fay and Feuer's for a weighted sum of Poisson counts. */
#include "core/stats/frames.h"
#include <math.h>

#define FEWEST_EQUAL_STALLS 1.5 /* one stall, however long, says nothing of how often they come */
#define SLOWEST_DRAIN 0.1       /* of the time between calls: how much shorter each wait behind a stall is, at least */

/* A stretch of late calls. Its stalls share the blame by how far each overran. */
typedef struct {
    double backlog, late;
    double overruns, overrun_squares, longest_overrun;
} Episode;

/* Of the stalls' weights. */
typedef struct {
    double sum, squares, heaviest;
} Weights;

typedef struct {
    double period, typical;
    Episode episode;
    Weights seen;
    Weights foreseen; /* with the calls that would have been late after a process's last */
    size_t stalls;
} Playback;

static void add_weights(Weights *weights, const Episode *episode, double late)
{
    double scale = late / episode->overruns;
    weights->sum += late;
    weights->squares += scale * scale * episode->overrun_squares;
    weights->heaviest = fmax(weights->heaviest, scale * episode->longest_overrun);
}

static void end_episode(Playback *playback, double unseen)
{
    Episode *episode = &playback->episode;
    if (episode->late == 0)
        return;
    add_weights(&playback->seen, episode, episode->late);
    add_weights(&playback->foreseen, episode, episode->late + unseen);
    *episode = (Episode){0};
}

static void end_process(Playback *playback, size_t most_unseen)
{
    double slack = playback->period - playback->typical;
    end_episode(playback, slack > 0 ? fmin(floor(playback->episode.backlog / slack), (double)most_unseen) : 0);
}

static void play_call(Playback *playback, double time)
{
    Episode *episode = &playback->episode;
    double overrun = time - playback->period;
    if (episode->backlog + overrun <= 0) {
        end_episode(playback, 0);
        return;
    }
    episode->backlog += overrun;
    episode->late++;
    if (overrun <= 0)
        return;
    playback->stalls++;
    episode->overruns += overrun;
    episode->overrun_squares += overrun * overrun;
    episode->longest_overrun = fmax(episode->longest_overrun, overrun);
}

/* A late call waited for the stall before it if it is less late, by what the queue has drained since. So a workload
 * that is slow, or cannot keep up, makes each call a stall of its own. */
static void follow_paced_call(Playback *playback, double time, const Pacing *pacing)
{
    Episode *episode = &playback->episode;
    double overrun = time - playback->period, drained = episode->late * SLOWEST_DRAIN * 1e9 / pacing->rate;
    if (overrun <= 0 || overrun > episode->overruns - drained || pacing->service_p50 > playback->period)
        end_episode(playback, 0);
    if (overrun <= 0)
        return;
    if (episode->late == 0) {
        playback->stalls++;
        *episode = (Episode){.overruns = overrun, .overrun_squares = overrun * overrun, .longest_overrun = overrun};
    }
    episode->late++;
}

static void play(Playback *playback, const CallsInOrder *calls)
{
    for (size_t i = 0, listed = 0, started = 0; i < calls->n; i++) {
        if (started < calls->process_start_count && calls->process_starts[started] == (double)i) {
            started++;
            end_process(playback, calls->n);
        }
        bool is_listed = listed < calls->causes->count && calls->causes->calls[listed].index == i;
        double foreign = is_listed ? calls->causes->calls[listed++].preempted * 1e3 : 0;
        double time = fmax(calls->samples[i] - foreign, 0);
        if (calls->pacing.rate > 0)
            follow_paced_call(playback, time, &calls->pacing);
        else
            play_call(playback, time);
    }
    end_process(playback, calls->n);
}

/* Some harnesses sort their samples, which makes one long stall of all the slow calls. */
static bool is_sorted(const CallsInOrder *calls)
{
    bool rises = false, falls = false;
    for (size_t i = 1; i < calls->n && !(rises && falls); i++) {
        rises |= calls->samples[i] > calls->samples[i - 1];
        falls |= calls->samples[i] < calls->samples[i - 1];
    }
    return !(rises && falls);
}

/* A quantile of the gamma distribution with this mean and variance, by Wilson and Hilferty's approximation. */
static double gamma_bound(double mean, double variance, double normal)
{
    double ninth = variance / (mean * mean) / 9;
    return mean * pow(fmax(1 - ninth + normal * sqrt(ninth), 0), 3);
}

static double lowest_sum(double sum, double squares)
{
    return squares > 0 && sum * sum >= FEWEST_EQUAL_STALLS * squares ? gamma_bound(sum, squares, -NORMAL_95) : 0;
}

/* One huge stall must not drown the evidence of many small ones. */
static double lowest_weight(Weights all, size_t stalls)
{
    double others = stalls > 2 ? lowest_sum(all.sum - all.heaviest, all.squares - all.heaviest * all.heaviest) : 0;
    return fmax(lowest_sum(all.sum, all.squares), others);
}

LateFrames late_frames(const CallsInOrder *results, size_t count, double period, double typical)
{
    Playback playback = {period, typical};
    double n = 0;
    bool has_lost_order = false;
    for (size_t i = 0; i < count; i++) {
        play(&playback, &results[i]);
        n += (double)results[i].n;
        has_lost_order |= results[i].pacing.rate == 0 && is_sorted(&results[i]);
    }
    if (!playback.stalls)
        return (LateFrames){{0, 0, NAN}};
    Weights seen = playback.seen, most = playback.foreseen;
    double low = has_lost_order ? 0 : lowest_weight(seen, playback.stalls);
    double high = gamma_bound(most.sum + most.heaviest, most.squares + most.heaviest * most.heaviest, NORMAL_95);
    return (LateFrames){{seen.sum / n, low / n, fmin(high / n, 1)},
                        playback.stalls,
                        most.sum > (double)playback.stalls,
                        results->pacing.rate > 0};
}
