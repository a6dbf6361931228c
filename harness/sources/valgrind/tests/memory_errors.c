/* A scenario that is clean, unless a fault gives it one of the mistakes that Memcheck finds. */
#include <errno.h>
#include <plimsoll/plimsoll.h>
#include <stdlib.h>

struct node {
    struct node *next;
    uint64_t op;
};

static struct node *volatile latest; /* still reachable at the end, which is no finding */
static volatile uint64_t sum;

__attribute__((noinline)) static int replace_latest(struct plim_run *run, uint64_t op)
{
    struct node *node = malloc(sizeof *node);
    if (node == NULL)
        return -ENOMEM;
    *node = (struct node){NULL, op};
    if (op != 7 || !plim_run_fault(run, "lost-block"))
        free(latest);
    latest = node;
    return 0;
}

__attribute__((noinline)) static void add_up(const volatile struct node *node)
{
    sum += node->op;
}

static int step(struct plim_run *run, void *state, uint64_t op)
{
    (void)state;
    const struct node *previous = latest;
    const int rc = replace_latest(run, op);
    if (op == 5 && plim_run_fault(run, "abort"))
        abort();
    if (rc == 0) /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): that is the fault. */
        add_up(op == 5 && plim_run_fault(run, "use-after-free") ? previous : latest);
    return rc;
}

static const struct plim_fault faults[] = {
    {"use-after-free", "reads a node that it has freed"},
    {"lost-block", "drops its only pointer to a node"},
    {"abort", "crashes without a memory error"},
    {0},
};

PLIM_SCENARIO("test/memory-errors", .step = step, .ops = 20000, .faults = faults);
