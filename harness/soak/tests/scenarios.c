/* Small scenarios for the tests of the soak, each with one way to go wrong. */
#include <errno.h>
#include <plimsoll/clock.h>
#include <plimsoll/plimsoll.h>
#include <stdlib.h>

enum {
    INTERVAL_NS = 1000000,
    OPS = 4000,
};

struct node {
    struct node *next;
    char payload[40];
};

static struct node *list;

static int push(struct node *node)
{
    if (node == NULL)
        return -ENOMEM;
    node->next = list;
    list = node;
    return 0;
}

static void pop(void)
{
    struct node *node = list;
    list = node->next;
    free(node);
}

static int pop_all(struct plim_run *run, void *state)
{
    (void)run, (void)state;
    while (list != NULL)
        pop();
    return 0;
}

static int step_sound(struct plim_run *run, void *state, uint64_t op)
{
    (void)state;
    plim_run_advance(run, INTERVAL_NS);
    if (op >= 50000 && plim_run_fault(run, "crash"))
        abort();
    if (op % 100 == 0 && plim_run_fault(run, "leak") && push(malloc(sizeof *list)) < 0) /* LEAK */
        return -ENOMEM;
    void *volatile block = malloc(64);
    free(block);
    return 0;
}

/* Two come in for each that is served, and a drain serves them all. */
static int step_backlog(struct plim_run *run, void *state, uint64_t op)
{
    (void)state;
    plim_run_advance(run, INTERVAL_NS);
    const int rc = push(malloc(sizeof *list));
    if (rc == 0 && op % 2 == 0)
        pop();
    return rc;
}

/* Leaks in the phase that --set phase=N names. */
static int step_phases(struct plim_run *run, void *state, uint64_t op)
{
    (void)state, (void)op;
    static int64_t previous_end;
    const int64_t start = plim_clock_now_ns(plim_run_clock(run));
    plim_run_advance(run, INTERVAL_NS);
    const int64_t end = plim_clock_now_ns(plim_run_clock(run));
    const int phase = start > previous_end ? 2 : end - start < INTERVAL_NS ? 1 : 0;
    previous_end = end;
    return phase == (int)plim_run_param(run, "phase") ? push(malloc(sizeof *list)) : 0; /* PHASE */
}

/* A cache that takes half of the nominal length to fill, which no test waits for. */
static int step_warming(struct plim_run *run, void *state, uint64_t op)
{
    (void)state;
    plim_run_advance(run, INTERVAL_NS);
    return op % 1000 == 0 && op < 50000000000 ? push(malloc(sizeof *list)) : 0;
}

static int step_timeless(struct plim_run *run, void *state, uint64_t op)
{
    (void)run, (void)state, (void)op;
    return 0;
}

static const struct plim_fault faults[] = {
    {"leak", "keep a block in every hundred operations"}, {"crash", "abort"}, {0}};
static const struct plim_param params[] = {{"phase", 1, 0, 2, "1 a burst, 2 after idling"}, {0}};

PLIM_SCENARIO("sound", .step = step_sound, .ops = OPS, .faults = faults);
PLIM_SCENARIO("backlog", .step = step_backlog, .drain = pop_all, .ops = OPS);
PLIM_SCENARIO("phases", .step = step_phases, .ops = OPS, .params = params);
PLIM_SCENARIO("warming", .step = step_warming, .ops = 100000000000);
PLIM_SCENARIO("timeless", .step = step_timeless, .ops = OPS);
