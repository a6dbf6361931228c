/* Whether any load reached the program. An idle one is steady, which proves nothing. */
#include "harness/sources/watch/parts.h"
#include "harness/util/interrupt.h"

static const double idle_seconds = 0.5;
static const double working_share = 0.2; /* of one core */
static const double least_cpu_seconds = 0.005;

static struct plim_usage_record read_usage(struct plim_watch *watch)
{
    struct plim_usage_record sum = {0};
    PLIM_SUBJECTS_EACH(subject, &watch->processes) {
        if (subject->state == PLIM_SUBJECT_LINKED && plim_subject_greet(subject))
            plim_subject_read_usage(subject);
        sum.cpu_seconds += subject->usage.cpu_seconds;
        sum.wakeups += subject->usage.wakeups;
        sum.connections += subject->usage.connections;
    }
    return sum;
}

void plim_load_begin(struct plim_watch *watch)
{
    watch->usage_before = read_usage(watch);
    watch->load_started = plim_now();
}

/* Servers have timers that wake them anyway, so the rounds are compared with a spell of none. */
static bool is_as_if_idle(struct plim_watch *watch, const struct plim_usage_record *after,
                          double seconds)
{
    const double began = plim_now();
    plim_wait_readable(-1, began + idle_seconds);
    const struct plim_usage_record idle = read_usage(watch);
    const double scale = seconds / (plim_now() - began);
    const struct plim_usage_record *before = &watch->usage_before;
    return (double)(after->wakeups - before->wakeups) <=
               1.25 * scale * (double)(idle.wakeups - after->wakeups) +
                   (double)watch->processes.round / 2 &&
           after->cpu_seconds - before->cpu_seconds <=
               2 * scale * (idle.cpu_seconds - after->cpu_seconds) + least_cpu_seconds;
}

const char *plim_load_missing(struct plim_watch *watch)
{
    if (watch->options.source == PLIM_ROUNDS_MARKED) {
        PLIM_SUBJECTS_EACH(subject, &watch->processes) {
            if (subject->marked.ops > 0)
                return NULL;
        }
        return "No load ran: every round was marked with 0 operations.";
    }
    const double seconds = plim_now() - watch->load_started;
    const struct plim_usage_record *before = &watch->usage_before;
    const struct plim_usage_record after = read_usage(watch);
    const double cpu_seconds = after.cpu_seconds - before->cpu_seconds;
    /* The sums fall when a process has ended, which is itself a sign of life. */
    if (after.connections != before->connections || after.wakeups < before->wakeups ||
        cpu_seconds > working_share * seconds)
        return NULL;
    if (watch->options.source == PLIM_ROUNDS_TIMED)
        return after.wakeups - before->wakeups <= 2 && cpu_seconds < least_cpu_seconds
                   ? "No load ran: the program slept throughout. Give it work, as with --drive."
                   : NULL;
    return !watch->over && is_as_if_idle(watch, &after, seconds)
               ? "No load reached the program: it accepted no connection, and was no busier in the "
                 "rounds than without them. Check that --drive addresses this program."
               : NULL;
}
