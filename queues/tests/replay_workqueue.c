/* The families `limiter` and `workqueue`, which share their one setting. */
#include "queues/tests/replay.h"

#include <plimsoll/limiter.h>
#include <plimsoll/workqueue.h>

static struct plim_clock *trace_clock;
static struct plim_limiter *limiter;
static struct plim_workqueue *queue;
static int64_t observed_ns[2];

static struct plim_limiter *parse_limiter(struct line *line)
{
    struct plim_limiter *made = NULL;
    struct line kind = {.verb = next_word(line)};
    if (is(&kind, "bucket")) {
        double per_second = strtod(next_word(line), NULL);
        assert_ok(plim_limiter_create_bucket(per_second, (uint64_t)next_number(line), &made));
        return made;
    }

    int64_t first = next_number(line);
    if (is(&kind, "exp")) {
        assert_ok(plim_limiter_create_exponential(first, next_number(line), &made));
    } else if (is(&kind, "fastslow")) {
        int64_t slow_ns = next_number(line);
        uint64_t attempts = (uint64_t)next_number(line);
        assert_ok(plim_limiter_create_fast_slow(first, slow_ns, attempts, &made));
    } else if (is(&kind, "maxwait")) {
        assert_ok(plim_limiter_create_max_wait(parse_limiter(line), first, &made));
    } else {
        struct plim_limiter *members[64];
        assert_string_equal(kind.verb, "maxof");
        assert_in_range(first, 1, ARRAY_LEN(members));
        for (int64_t i = 0; i < first; i++)
            members[i] = parse_limiter(line);
        assert_ok(plim_limiter_create_max_of(members, (size_t)first, &made));
    }
    return made;
}

static bool limiter_setting(struct line *line)
{
    if (is(line, "limiter"))
        limiter = parse_limiter(line);
    return is(line, "limiter");
}

static void limiter_begin(struct plim_clock *clock)
{
    trace_clock = clock;
}

static bool limiter_call(struct line *line, FILE *answer)
{
    const char *key = next_word(line);
    if (is(line, "when")) {
        int64_t delay_ns = 0;
        assert_ok(plim_limiter_when(limiter, TEXT(key), plim_clock_now_ns(trace_clock), &delay_ns));
        fprintf(answer, "%" PRId64, delay_ns);
    } else if (is(line, "forget")) {
        plim_limiter_forget(limiter, TEXT(key));
    } else if (is(line, "requeues")) {
        fprintf(answer, "%" PRIu64, plim_limiter_num_requeues(limiter, TEXT(key)));
    } else {
        return false;
    }
    return true;
}

static void limiter_state(FILE *answer)
{
    fprintf(answer, "tracked=%zu", plim_limiter_tracked(limiter));
}

static void limiter_end(void)
{
    plim_limiter_destroy(limiter);
}

const struct family limiter_family = {"limiter",     limiter_setting, limiter_call,
                                      limiter_begin, limiter_state,   limiter_end};

static void observe(void *context, enum plim_workqueue_duration what, int64_t duration_ns)
{
    (void)context;
    observed_ns[what] = duration_ns;
}

static void workqueue_begin(struct plim_clock *clock)
{
    struct plim_workqueue_options options = {
        .clock = clock, .limiter = limiter, .observe = observe};
    assert_ok(plim_workqueue_create(&options, sizeof options, &queue));
}

static void get(FILE *answer)
{
    const char *key = NULL;
    size_t len = 0;
    int rc = plim_workqueue_try_get(queue, &key, &len);
    if (rc == 0)
        fprintf(answer, "item %s %" PRId64, key, observed_ns[PLIM_WORKQUEUE_QUEUE_LATENCY]);
    else
        fputs(rc == -EAGAIN ? "empty" : "shutdown", answer);
}

static void assert_added_unless_shut_down(int rc)
{
    assert_true(rc == 0 || rc == -ESHUTDOWN);
}

static bool call_with_key(struct line *line, FILE *answer)
{
    const char *key = next_word(line);
    if (is(line, "add")) {
        assert_added_unless_shut_down(plim_workqueue_add(queue, TEXT(key)));
    } else if (is(line, "addafter")) {
        int64_t delay_ns = next_number(line);
        assert_added_unless_shut_down(plim_workqueue_add_after(queue, TEXT(key), delay_ns));
    } else if (is(line, "addlimited")) {
        int64_t delay_ns = -1;
        assert_added_unless_shut_down(plim_workqueue_add_rate_limited(queue, TEXT(key), &delay_ns));
        fprintf(answer, "%" PRId64, delay_ns);
    } else if (is(line, "done")) {
        int rc = plim_workqueue_done(queue, TEXT(key));
        fprintf(answer, "%" PRId64, rc == -ENOENT ? -1 : observed_ns[PLIM_WORKQUEUE_WORK_DURATION]);
    } else if (is(line, "forget")) {
        plim_workqueue_forget(queue, TEXT(key));
    } else if (is(line, "requeues")) {
        fprintf(answer, "%" PRIu64, plim_workqueue_num_requeues(queue, TEXT(key)));
    } else {
        return false;
    }
    return true;
}

static bool workqueue_call(struct line *line, FILE *answer)
{
    observed_ns[PLIM_WORKQUEUE_QUEUE_LATENCY] = observed_ns[PLIM_WORKQUEUE_WORK_DURATION] = -2;
    if (is(line, "get"))
        get(answer);
    else if (is(line, "shutdown"))
        plim_workqueue_shut_down(queue);
    else
        return call_with_key(line, answer);
    return true;
}

static void workqueue_state(FILE *answer)
{
    struct plim_workqueue_stats s;
    plim_workqueue_read_stats(queue, &s, sizeof s);
    fprintf(answer,
            "len=%zu dirty=%zu processing=%zu waiting=%zu next=%" PRId64 " tracked=%zu"
            " adds=%" PRIu64 " depth=%zu retries=%" PRIu64,
            plim_workqueue_len(queue), s.depth, s.processing, s.waiting, s.next_deadline_ns,
            s.tracked, s.adds, s.depth, s.retries);
}

static void workqueue_end(void)
{
    plim_workqueue_destroy(queue);
}

const struct family workqueue_family = {"workqueue",     limiter_setting, workqueue_call,
                                        workqueue_begin, workqueue_state, workqueue_end};
