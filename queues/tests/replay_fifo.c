/* The family `fifo`, under Gödel's own compaction. */
#include "queues/tests/replay.h"

#include <plimsoll/fifo.h>

struct value {
    char key[16];
    int64_t number;
};

static int32_t threshold;
static struct plim_fifo *fifo;
static struct {
    size_t metrics[PLIM_FIFO_ADD_LATENCY + 1];
    size_t updates;
    int64_t old_number;
} seen;

static bool setting(struct line *line)
{
    if (is(line, "threshold"))
        threshold = (int32_t)next_option(line);
    return is(line, "threshold");
}

static void on_update(void *context, void *old_value, void *new_value)
{
    const struct value *old = old_value;
    const struct value *new = new_value;
    (void)context;
    assert_string_equal(old->key, new->key);
    seen.old_number = old->number;
    seen.updates++;
}

static void record(void *context, enum plim_fifo_metric metric, int64_t latency_ns)
{
    (void)context;
    assert_int_equal(latency_ns, 0); /* the clock stands still */
    seen.metrics[metric]++;
}

static void begin(struct plim_clock *clock)
{
    struct plim_fifo_options options = {
        .clock = clock,
        .compaction = PLIM_FIFO_COMPACT_UPSTREAM,
        .dangling_threshold = threshold,
        .on_update = on_update,
        .record = record,
        .release = release_by_free,
    };
    memset(&seen, 0, sizeof seen);
    assert_ok(plim_fifo_create(&options, sizeof options, &fifo));
}

static void store(struct line *line, FILE *answer)
{
    struct value *value = malloc(sizeof *value);
    assert_non_null(value);
    snprintf(value->key, sizeof value->key, "%s", next_word(line));
    value->number = next_number(line);
    seen.old_number = -1;
    assert_ok((is(line, "add") ? plim_fifo_add : plim_fifo_update)(fifo, TEXT(value->key), value));
    fprintf(answer, "%" PRId64, seen.old_number);
}

static void pop(FILE *answer)
{
    void *popped = NULL;
    int rc = plim_fifo_try_pop(fifo, &popped);
    const struct value *value = popped;
    if (rc == 0)
        fprintf(answer, "item %s %" PRId64, value->key, value->number);
    else
        fputs(rc == -EAGAIN ? "empty" : "closed", answer);
    free(popped);
}

static bool call(struct line *line, FILE *answer)
{
    if (is(line, "add") || is(line, "update")) {
        store(line, answer);
    } else if (is(line, "delete") || is(line, "exists")) {
        const char *key = next_word(line);
        bool present = (is(line, "delete") ? plim_fifo_delete : plim_fifo_exists)(fifo, TEXT(key));
        fprintf(answer, "%d", present);
    } else if (is(line, "pop")) {
        pop(answer);
    } else if (is(line, "close")) {
        plim_fifo_close(fifo);
    } else {
        return false;
    }
    return true;
}

static void print_state(FILE *answer)
{
    struct plim_fifo_stats stats;
    plim_fifo_read_stats(fifo, &stats, sizeof stats);
    fprintf(answer, "queue=%zu items=%zu inc=%zu dec=%zu updates=%zu latencies=%zu clears=%zu",
            stats.slots, stats.items, seen.metrics[PLIM_FIFO_INC], seen.metrics[PLIM_FIFO_DEC],
            seen.updates, seen.metrics[PLIM_FIFO_ADD_LATENCY], seen.metrics[PLIM_FIFO_CLEAR]);
}

static void end(void)
{
    plim_fifo_destroy(fifo);
}

const struct family fifo_family = {"fifo", setting, call, begin, print_state, end};
