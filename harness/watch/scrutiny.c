#include "harness/watch/scrutiny.h"

#include "harness/judge/judge.h"
#include "harness/judge/trend.h"
#include "harness/probe/agent/protocol.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LOOKS_PER_DOUBLING = 32,
    LONGEST_WARM_UP = 16,  /* samples; a run of known length is given a quarter, up to this */
    SHORT_RUN = 12,        /* with so few samples left, there is no time to wait for a trend */
    LEAST_SNAPSHOTS = 10,  /* before tracking ends */
    WIDEN_AFTER = 16,      /* snapshots that explain too little; then all classes are tracked */
    CACHED_BLOCKS = 200,   /* of a class, that a running thread may keep in its cache */
    CHEAP_BLOCKS = 2000000 /* a stack takes about 0.4 microseconds */
};

/* The share of the tracked growth that may be mere replacement of blocks from before. */
static const double tolerated_replacement = 0.1;

/* The share of the growth that the tracked classes must hold. */
static const double enough_share = 0.7;

static bool rose_every_time(const struct plim_points *points)
{
    for (size_t i = 1; i < points->count; i++) {
        if (points->items[i].value <= points->items[i - 1].value)
            return false;
    }
    return points->count >= 3;
}

/* Stricter than plim_judge_suspects(), which picks the classes: some class nearly always fits it.
 */
static bool heap_looks_wrong(const struct plim_recording *recording, double samples_left)
{
    const struct plim_series *heap = plim_recording_find(recording, PLIM_HEAP_BYTES);
    if (plim_trend_of_series(recording, heap).course >= PLIM_COURSE_UNCLEAR ||
        (samples_left <= SHORT_RUN && rose_every_time(&heap->points)))
        return true;
    PLIM_VEC_EACH(const struct plim_series, series, &recording->series) {
        if (series->role != PLIM_ROLE_LEAD)
            continue;
        const struct plim_trend trend = plim_trend_of_series(recording, series);
        if (trend.course == PLIM_COURSE_GROWING &&
            (series->exact || plim_trend_growth(&trend) > CACHED_BLOCKS))
            return true;
    }
    return false;
}

static bool is_explained(const struct plim_scrutiny *scrutiny)
{
    plim_judge(scrutiny->result, scrutiny->config);
    return plim_recording_closest(&scrutiny->result->recording, PLIM_HEAP_BYTES) != NULL &&
           plim_judge_explained(scrutiny->result);
}

static void drop_present_profile(struct plim_scrutiny *scrutiny)
{
    plim_link_drop_profile(scrutiny->link, plim_link_heap_profile(scrutiny->link));
}

static void drop_earlier_profile(struct plim_scrutiny *scrutiny)
{
    PLIM_VEC_EACH(struct plim_profile, profile, &scrutiny->result->recording.profiles) {
        if (scrutiny->has_earlier && profile->coverage == PLIM_COVERAGE_SUSPECTS) {
            scrutiny->has_earlier = false;
            plim_link_drop_profile(scrutiny->link, profile);
        }
    }
}

/* With no classes, tracking of the heap ends. */
static int track(struct plim_scrutiny *scrutiny, uint64_t classes, struct plim_error *err)
{
    scrutiny->has_earlier |= plim_link_heap_profile(scrutiny->link) != NULL;
    scrutiny->began_at = classes != 0 ? scrutiny->samples : 0;
    if (classes != 0 && scrutiny->affordable_until == 0)
        scrutiny->affordable_until = scrutiny->link->totals.allocations + CHEAP_BLOCKS;
    scrutiny->began_with_bytes = (double)scrutiny->link->totals.heap_bytes;
    scrutiny->states.count = 0;
    const uint32_t heap = classes != 0 ? PLIM_RESOURCE_BIT(PLIM_RESOURCE_HEAP) : 0;
    return plim_link_track(scrutiny->link,
                           (struct plim_suspects){PLIM_AGENT_RESOURCES | heap, classes}, err);
}

static bool is_clean(const struct plim_tracked_state *from, const struct plim_tracked_state *to)
{
    const double replaced = to->untracked_bytes - from->untracked_bytes;
    return replaced == 0 || replaced <= tolerated_replacement * (to->held_bytes - from->held_bytes);
}

static void drop_snapshots_before(struct plim_profile *profile, double seconds)
{
    size_t old = 0;
    while (old < profile->snapshots.count && profile->snapshots.items[old].seconds < seconds)
        free(profile->snapshots.items[old++].holdings.items);
    profile->snapshots.count -= old;
    memmove(profile->snapshots.items, profile->snapshots.items + old,
            profile->snapshots.count * sizeof *profile->snapshots.items);
}

/*
 * A full cache that replaces entries from before tracking seems to grow by just what it frees. The
 * profile is uncertain while that goes on, and afterwards it is cut to the part that came later.
 */
static void weigh_replacement(struct plim_scrutiny *scrutiny, struct plim_profile *profile)
{
    const struct plim_snapshot *latest = plim_profile_last(profile, PLIM_PHASE_LOAD);
    const struct plim_tracked_state now = {latest->seconds, plim_snapshot_total(latest),
                                           (double)scrutiny->link->totals.untracked_bytes};
    *PLIM_VEC_PUSH(&scrutiny->states) = now;
    struct plim_tracked_state *states = scrutiny->states.items;
    size_t from = 0;
    while (!is_clean(&states[from], &now))
        from++;
    profile->uncertain = from > 0 && scrutiny->states.count - from < LEAST_SNAPSHOTS;
    if (from == 0 || profile->uncertain)
        return;
    drop_snapshots_before(profile, states[from].seconds);
    scrutiny->states.count -= from;
    memmove(states, states + from, scrutiny->states.count * sizeof *states);
}

static int take_stacks(struct plim_scrutiny *scrutiny, struct plim_moment moment,
                       struct plim_error *err)
{
    /* Where jemalloc has no hooks, a snapshot of the heap is itself a dump. */
    const bool dumps = scrutiny->began_at == 0 || scrutiny->link->hello.can_track_heap;
    int rc = dumps && !scrutiny->dumps_fail ? plim_link_dump(scrutiny->link, moment, err) : 0;
    if (rc == -EREMOTEIO) {
        scrutiny->dumps_fail = true;
        plim_recording_note(&scrutiny->result->recording, "Sampled profiles were given up: %s.",
                            err->message);
    } else if (rc < 0) {
        return rc;
    }
    rc = plim_link_snapshot(scrutiny->link, moment, err);
    struct plim_profile *profile = plim_link_heap_profile(scrutiny->link);
    if (rc < 0 || profile == NULL)
        return rc;
    profile->coverage = PLIM_COVERAGE_SUSPECTS; /* at best, what was made since tracking began */
    weigh_replacement(scrutiny, profile);
    if (scrutiny->states.count >= PLIM_TREND_LEAST_POINTS)
        drop_earlier_profile(scrutiny);
    return 0;
}

static int consider_beginning(struct plim_scrutiny *scrutiny, double samples_left,
                              struct plim_error *err)
{
    if (scrutiny->dumps_fail && !scrutiny->link->hello.can_track_heap)
        return 0;
    const double samples = (double)scrutiny->samples;
    const double warm_up = isnan(samples_left) ? 0 : (samples + samples_left) / 4;
    if (samples < fmin(warm_up, LONGEST_WARM_UP) || scrutiny->samples < scrutiny->rest_until ||
        !heap_looks_wrong(&scrutiny->result->recording, samples_left))
        return 0;
    /* A series that is too short or unclear counts as unexplained. */
    if (is_explained(scrutiny))
        return 0;
    return track(scrutiny, plim_link_suspects(scrutiny->link, scrutiny->result).small_classes, err);
}

static bool is_affordable(const struct plim_scrutiny *scrutiny)
{
    return scrutiny->link->hello.can_track_heap &&
           scrutiny->link->totals.allocations < scrutiny->affordable_until;
}

/* Whether the heap has grown in classes that are not tracked. */
static bool is_too_narrow(const struct plim_scrutiny *scrutiny)
{
    const struct plim_judgement *heap = plim_result_judgement(scrutiny->result, PLIM_HEAP_BYTES);
    if (scrutiny->link->tracked.small_classes == PLIM_ALL_CLASSES || heap == NULL ||
        !(heap->explained < enough_share) || scrutiny->states.count == 0)
        return false;
    const struct plim_tracked_state *now = &scrutiny->states.items[scrutiny->states.count - 1];
    const double growth = (double)scrutiny->link->totals.heap_bytes - scrutiny->began_with_bytes;
    return now->held_bytes - now->untracked_bytes < enough_share * growth;
}

static int consider_ending(struct plim_scrutiny *scrutiny, double samples_left,
                           struct plim_error *err)
{
    const uint64_t age = scrutiny->samples - scrutiny->began_at;
    if (scrutiny->eager && is_affordable(scrutiny))
        return 0;
    const bool was_eager = scrutiny->eager;
    scrutiny->eager = false;
    if (age < LEAST_SNAPSHOTS && !was_eager)
        return 0;
    if (!heap_looks_wrong(&scrutiny->result->recording, samples_left)) {
        drop_present_profile(scrutiny);
        return track(scrutiny, 0, err);
    }
    /* Between two doublings of a table, the lines that fill it seem to explain everything. */
    if (age >= LEAST_SNAPSHOTS && is_explained(scrutiny))
        return is_affordable(scrutiny) ? 0 : track(scrutiny, 0, err);
    if (age >= scrutiny->began_at + 8 * (uint64_t)WIDEN_AFTER && !is_affordable(scrutiny)) {
        scrutiny->rest_until = scrutiny->samples * 2;
        return track(scrutiny, 0, err);
    }
    if (is_too_narrow(scrutiny) && age >= WIDEN_AFTER && !(samples_left < LEAST_SNAPSHOTS))
        return track(scrutiny, PLIM_ALL_CLASSES, err);
    return 0;
}

int plim_scrutiny_step(struct plim_scrutiny *scrutiny, struct plim_moment moment,
                       double samples_left, struct plim_error *err)
{
    if (++scrutiny->samples < scrutiny->look_at)
        return 0;
    int rc = 0;
    if (scrutiny->look_at == 0) {
        scrutiny->eager &= scrutiny->link->hello.can_track_heap != 0;
        rc = track(scrutiny, scrutiny->eager ? PLIM_ALL_CLASSES : 0, err);
    }
    if (rc == 0)
        rc = take_stacks(scrutiny, moment, err);
    if (rc == 0)
        rc = scrutiny->began_at == 0 ? consider_beginning(scrutiny, samples_left, err)
                                     : consider_ending(scrutiny, samples_left, err);
    scrutiny->look_at =
        scrutiny->samples + 1 + (scrutiny->samples - scrutiny->began_at) / LOOKS_PER_DOUBLING;
    return rc;
}

bool plim_scrutiny_is_searching(const struct plim_scrutiny *scrutiny)
{
    return scrutiny->began_at != 0 && scrutiny->result->verdict == PLIM_GROWING &&
           !plim_judge_explained(scrutiny->result);
}

void plim_scrutiny_fini(struct plim_scrutiny *scrutiny)
{
    if (scrutiny->has_earlier)
        drop_present_profile(scrutiny);
    free(scrutiny->states.items);
}
