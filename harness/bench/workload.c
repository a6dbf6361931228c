#include "harness/bench/workload.h"

#include "harness/util/random.h"

#include <pthread.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

enum {
    THREAD_LIMIT = 16,
    SHALLOWEST = 6
};

struct worker {
    _Alignas(64) struct plim_random random;
    char **cache;
    void *leaked;
    uint64_t done;
    uint64_t quota;
};

static struct workload_options options;
static struct worker workers[THREAD_LIMIT];
static pthread_barrier_t turn;

static void *checked(void *block)
{
    if (block == NULL)
        abort();
    return block;
}

static NOINLINE void replace(struct worker *worker, uint64_t slot)
{
    free(worker->cache[slot]);
    worker->cache[slot] = checked(malloc(16 + slot % 32 * 16));
    worker->cache[slot][0] = 1;
}

/* Each bit of `path` picks one of two call sites, so each path is a stack of its own. */
static NOINLINE void descend(struct worker *worker, uint64_t slot, uint64_t path)
{
    if (path == 1) {
        replace(worker, slot);
    } else if (path % 2 == 0) {
        descend(worker, slot, path / 2);
        __asm__ volatile("nop");
    } else {
        descend(worker, slot, path / 2);
        __asm__ volatile("nop; nop");
    }
}

static void refresh(struct worker *worker, uint64_t slot)
{
    descend(worker, slot, (1 << SHALLOWEST) + (options.stacks > 1 ? slot % options.stacks : 0));
}

static NOINLINE void remember(struct worker *worker)
{
    void **note = checked(malloc(48));
    *note = worker->leaked;
    worker->leaked = note;
}

static void work(struct worker *worker)
{
    for (; worker->done < worker->quota; worker->done++) {
        refresh(worker, plim_random_below(&worker->random, options.blocks));
        if (options.leak && worker->done % 10 == 0)
            remember(worker);
    }
}

static void *serve(void *worker)
{
    for (;;) {
        pthread_barrier_wait(&turn);
        work(worker);
        pthread_barrier_wait(&turn);
    }
    return NULL;
}

void workload_start(struct workload_options wanted)
{
    options = wanted;
    if (options.threads > THREAD_LIMIT || pthread_barrier_init(&turn, NULL, options.threads) != 0)
        abort();
    for (uint32_t i = 0; i < options.threads; i++) {
        workers[i].random.state = i;
        workers[i].cache = checked(calloc(options.blocks, sizeof *workers[i].cache));
        for (uint64_t slot = 0; slot < options.blocks; slot++)
            refresh(&workers[i], slot);
        pthread_t thread;
        if (i > 0 && pthread_create(&thread, NULL, serve, &workers[i]) != 0)
            abort();
    }
}

void workload_run(uint64_t ops)
{
    for (uint32_t i = 0; i < options.threads; i++)
        workers[i].quota += (ops + i) / options.threads;
    pthread_barrier_wait(&turn);
    work(&workers[0]);
    pthread_barrier_wait(&turn);
}
