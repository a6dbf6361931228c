/* The FIFO beside a model made of plain arrays, under each policy of compaction. */
#include "queues/tests/support.h"

#include <plimsoll/fifo.h>

#define KEYS 300
#define STEPS 12000
#define THRESHOLD 10

struct model {
    struct plim_fifo *fifo;
    enum plim_fifo_compaction compaction;
    char tokens[STEPS]; /* each value points to one, which counts its departures */
    void *values[KEYS];
    size_t items;
    int slots[STEPS];
    size_t slot_count;
};

static void count_departure(void *context, void *value)
{
    (void)context;
    ++*(char *)value;
}

static void compare(const struct model *model)
{
    struct plim_fifo_stats stats;
    plim_fifo_read_stats(model->fifo, &stats, sizeof stats);
    assert_int_equal(stats.items, model->items);
    assert_int_equal(stats.slots, model->slot_count);
}

static void compact(struct model *model, enum plim_fifo_compaction policy)
{
    bool bounded = policy == PLIM_FIFO_COMPACT_BOUNDED;
    size_t dangling = model->slot_count - model->items;
    if (policy != model->compaction || dangling <= THRESHOLD ||
        (bounded && dangling <= model->items))
        return;
    bool seen[KEYS] = {false};
    size_t kept = 0;
    for (size_t i = 0; i < model->slot_count; i++) {
        int id = model->slots[i];
        if (model->values[id] != NULL && !(bounded && seen[id]))
            model->slots[kept++] = id;
        seen[id] = true;
    }
    model->slot_count = kept;
}

static void take(struct model *model, int id)
{
    model->values[id] = NULL;
    model->items--;
    compact(model, PLIM_FIFO_COMPACT_BOUNDED);
}

static void add(struct model *model, int id, void *value, bool failing)
{
    int rc = 0;
    FAIL_EACH_ALLOCATION(failing, rc, plim_fifo_add(model->fifo, NUMBER(id), value),
                         compare(model));
    assert_ok(rc);
    if (model->values[id] == NULL) {
        model->slots[model->slot_count++] = id;
        model->items++;
    }
    model->values[id] = value;
}

static void delete_key(struct model *model, int id)
{
    assert_int_equal(plim_fifo_exists(model->fifo, NUMBER(id)), model->values[id] != NULL);
    assert_int_equal(plim_fifo_delete(model->fifo, NUMBER(id)), model->values[id] != NULL);
    if (model->values[id] != NULL) {
        compact(model, PLIM_FIFO_COMPACT_UPSTREAM);
        take(model, id);
    }
}

static void pop(struct model *model)
{
    void *value = NULL;
    assert_int_equal(plim_fifo_try_pop(model->fifo, &value), model->items > 0 ? 0 : -EAGAIN);
    while (model->slot_count > 0) {
        int id = model->slots[0];
        memmove(model->slots, model->slots + 1, --model->slot_count * sizeof *model->slots);
        if (model->values[id] != NULL) {
            assert_ptr_equal(value, model->values[id]);
            count_departure(NULL, model->values[id]);
            take(model, id);
            return;
        }
    }
}

static void run_model(enum plim_fifo_compaction compaction, uint64_t seed)
{
    struct model model = {.compaction = compaction};
    struct plim_fifo_options options = {
        .compaction = compaction,
        .dangling_threshold = THRESHOLD,
        .release = count_departure,
    };
    assert_ok(plim_fifo_create(&options, sizeof options, &model.fifo));
    size_t added = 0;
    for (int step = 0; step < STEPS; step++) {
        int id = random_below(&seed, random_below(&seed, 2) == 0 ? 5 : KEYS);
        int choice = random_below(&seed, 20);
        bool failing = random_below(&seed, 2) == 0;
        fail_allocation(failing);
        if (choice < (step % 5000 < 3000 ? 0 : 8))
            pop(&model);
        else if (choice % 4 == 0 || choice % 8 == 1)
            delete_key(&model, id);
        else if (step % 5000 < 4000 || choice == 19)
            add(&model, id, &model.tokens[added++], failing);
        fail_allocation(0);
        compare(&model);
    }
    plim_fifo_destroy(model.fifo);
    for (size_t i = 0; i < added; i++)
        assert_int_equal(model.tokens[i], 1);
}

static void it_agrees_with_the_model_and_each_value_leaves_once(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 12; seed++)
        run_model((enum plim_fifo_compaction)(seed % 3), seed);
}

static size_t slots_after_refreshes(enum plim_fifo_compaction compaction, int keys)
{
    struct plim_fifo_options options = {.compaction = compaction};
    struct plim_fifo *fifo = NULL;
    assert_ok(plim_fifo_create(&options, sizeof options, &fifo));
    size_t most = 0;
    for (int step = 0; step < 20000; step++) {
        int id = step % keys;
        plim_fifo_delete(fifo, NUMBER(id));
        assert_ok(plim_fifo_add(fifo, NUMBER(id), NULL));
        struct plim_fifo_stats stats;
        plim_fifo_read_stats(fifo, &stats, sizeof stats);
        most = stats.slots > most ? stats.slots : most;
    }
    plim_fifo_destroy(fifo);
    return most;
}

static void only_the_default_policy_bounds_delete_then_add(void **state)
{
    (void)state;
    assert_int_equal(slots_after_refreshes(PLIM_FIFO_COMPACT_BOUNDED, 1), 101);
    assert_in_range(slots_after_refreshes(PLIM_FIFO_COMPACT_BOUNDED, 1000), 1000, 2000);
    assert_int_equal(slots_after_refreshes(PLIM_FIFO_COMPACT_UPSTREAM, 1), 20000);
    assert_int_equal(slots_after_refreshes(PLIM_FIFO_COMPACT_NEVER, 1000), 20000);
}

static void bad_arguments_are_refused(void **state)
{
    static const char long_key[65536];
    struct plim_fifo_options options = {.compaction = (enum plim_fifo_compaction)3};
    struct plim_fifo *fifo = NULL;
    (void)state;
    assert_int_equal(plim_fifo_create(&options, sizeof options, &fifo), -EINVAL);
    assert_ok(plim_fifo_create(NULL, 0, &fifo));
    assert_int_equal(plim_fifo_add(fifo, long_key, sizeof long_key, NULL), -ENAMETOOLONG);
    assert_false(plim_fifo_exists(fifo, long_key, sizeof long_key));
    plim_fifo_destroy(fifo);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        clock_test(it_agrees_with_the_model_and_each_value_leaves_once),
        clock_test(only_the_default_policy_bounds_delete_then_add),
        clock_test(bad_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
