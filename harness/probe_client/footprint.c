#include "harness/probe_client/footprint.h"

#include "harness/probe_client/procfs.h"
#include "harness/util/interrupt.h"

#include <math.h>

/* The kernel walks the page tables of the whole heap for a reading, so it gets this part of a run.
 */
static const double share_of_time = 0.02;

/* Unless that would leave too few readings for a trend. */
enum {
    FIRST_READ = 12,       /* so many samples all have one */
    MOST_PASSED = 4,       /* then a gap is at most this many samples ... */
    LONGEST_GAP_PART = 12, /* ... or this part of the run so far */
};

static struct plim_series *put(struct plim_recording *recording, const char *name,
                               enum plim_unit unit, struct plim_moment moment, double value)
{
    return plim_recording_put(recording, name, unit, moment.phase,
                              (struct plim_point){moment.ops, moment.seconds, value});
}

static void set_limit(struct plim_recording *recording, const char *name, double limit)
{
    const struct plim_series *series = plim_recording_find(recording, name);
    if (series != NULL)
        plim_recording_series(recording, name, series->unit)->limit = limit;
}

static double latest(const struct plim_recording *recording, const char *name)
{
    const struct plim_series *series = plim_recording_find(recording, name);
    return series != NULL && series->points.count > 0
               ? series->points.items[series->points.count - 1].value
               : NAN;
}

/* Once the kernel has refused one more, the most that there were is as many as there can be. */
static void limit_by_refusal(const struct plim_client *client, enum plim_refusal refusal,
                             const char *name)
{
    const struct plim_series *series = plim_recording_find(client->recording, name);
    if ((client->totals.refusals & refusal) != 0 && series != NULL &&
        plim_points_max(&series->points) > 0)
        set_limit(client->recording, name, plim_points_max(&series->points));
}

/* A program may change them at any time. What the probe takes of each is not the program's. */
static void renew_limits(const struct plim_client *client, pid_t thread,
                         const struct plim_memory_map *map)
{
    struct plim_recording *recording = client->recording;
    const struct plim_process_limits limits = plim_procfs_limits(thread);
    set_limit(recording, PLIM_FDS, limits.fds);
    set_limit(recording, PLIM_THREADS,
              client->totals.threads_at_refusal > 0 ? (double)client->totals.threads_at_refusal
                                                    : NAN);
    limit_by_refusal(client, PLIM_REFUSED_CHILD, PLIM_CHILDREN);
    limit_by_refusal(client, PLIM_REFUSED_TIMER, PLIM_TIMERS);
    limit_by_refusal(client, PLIM_REFUSED_WATCH, PLIM_INOTIFY_WATCHES);
    set_limit(recording, PLIM_MAPPINGS,
              latest(recording, PLIM_MAPPINGS) + limits.mappings - map->count);
    const double room = limits.address_space_bytes - map->bytes;
    set_limit(recording, PLIM_MAPPED_BYTES, latest(recording, PLIM_MAPPED_BYTES) + room);
    set_limit(recording, PLIM_HEAP_BYTES, latest(recording, PLIM_HEAP_BYTES) + room);
}

void plim_footprint_sample(struct plim_footprint *footprint, const struct plim_client *client,
                           struct plim_moment moment)
{
    const double began = plim_now();
    const bool may_pass = footprint->passed < MOST_PASSED ||
                          footprint->passed < footprint->samples / LONGEST_GAP_PART;
    if (footprint->samples++ >= FIRST_READ && moment.phase == PLIM_PHASE_LOAD &&
        began < footprint->due && may_pass) {
        footprint->passed++;
        return;
    }
    struct plim_recording *recording = client->recording;
    const pid_t thread = plim_procfs_living_thread(client->pid);
    const struct plim_memory_map map =
        plim_procfs_memory_map(thread, client->hello.zone_start, client->hello.zone_end);
    struct plim_series *outside =
        client->hello.zone_end != 0
            ? put(recording, PLIM_OUTSIDE_MALLOC, PLIM_UNIT_BYTES, moment, map.touched_bytes)
            : NULL;
    if (outside != NULL) {
        outside->role = PLIM_ROLE_SUSPECT;
        outside->exact = false;
    }
    put(recording, PLIM_CHILDREN, PLIM_UNIT_COUNT, moment,
        footprint->adopter != 0 ? fmax(plim_procfs_descendants(footprint->adopter) - 1, 0)
                                : plim_procfs_descendants(client->pid));
    if (moment.phase == PLIM_PHASE_LOAD)
        renew_limits(client, thread, &map);
    footprint->due = began + (plim_now() - began) / share_of_time;
    footprint->passed = 0;
}
