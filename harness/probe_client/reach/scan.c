/* The process stands still meanwhile and its cores are idle, so a large heap gets several threads.
 */
#include "harness/probe_client/reach/scan.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    BUFFER_BYTES = 256 << 10,     /* stays in the processor's cache between the copy and the scan */
    LEAST_SHARE_BYTES = 16 << 20, /* a few milliseconds of work, which repays starting a thread */
    THREAD_LIMIT = 4,
};

/* Neighbouring ranges, and the words found in them. */
struct share {
    const struct plim_scan_range *first;
    const struct plim_scan_range *end;
    struct plim_graph words;
    pthread_t thread;
    pid_t pid;
    int failure;
    bool has_thread;
};

void plim_scan_ranges_add(struct plim_scan_ranges *ranges, uint64_t start, uint64_t end)
{
    for (; start < end; start += BUFFER_BYTES)
        *PLIM_VEC_PUSH(ranges) = (struct plim_scan_range){
            start, end - start < BUFFER_BYTES ? end : start + BUFFER_BYTES};
}

ssize_t plim_scan_copy(pid_t pid, uint64_t address, void *into, size_t size)
{
    return process_vm_readv(pid, &(struct iovec){into, size}, 1,
                            &(struct iovec){(void *)address, size}, 1, 0);
}

/* A page that cannot be read is a device's, or lies past the end of its file. */
static void *scan_share(void *argument)
{
    struct share *share = argument;
    const uint64_t page = (uint64_t)getpagesize();
    uint64_t *buffer = plim_calloc(1, BUFFER_BYTES);
    for (const struct plim_scan_range *range = share->first; range < share->end; range++) {
        for (uint64_t at = range->start; at < range->end && share->failure == 0;) {
            const ssize_t got = plim_scan_copy(share->pid, at, buffer, range->end - at);
            if (got > 0)
                plim_graph_scan(&share->words, at, buffer, (size_t)got / sizeof *buffer);
            else if (errno != EFAULT)
                share->failure = -errno;
            at = got > 0 ? at + (uint64_t)got : (at / page + 1) * page;
        }
    }
    free(buffer);
    return NULL;
}

static size_t count_shares(uint64_t bytes)
{
    const long cores = sysconf(_SC_NPROCESSORS_ONLN);
    size_t count = 1;
    while (count < THREAD_LIMIT && (long)count < cores && bytes / (count + 1) >= LEAST_SHARE_BYTES)
        count++;
    return count;
}

int plim_scan_process(pid_t pid, const struct plim_scan_ranges *ranges, struct plim_graph *graph)
{
    uint64_t bytes = 0;
    PLIM_VEC_EACH(const struct plim_scan_range, range, ranges)
        bytes += range->end - range->start;
    const size_t count = count_shares(bytes);
    struct share shares[THREAD_LIMIT];
    const struct plim_scan_range *next = ranges->items;
    uint64_t dealt = 0;
    for (size_t i = 0; i < count; i++) {
        shares[i] = (struct share){next, .words = plim_graph_scanner(graph), .pid = pid};
        for (; dealt < bytes * (i + 1) / count; next++)
            dealt += next->end - next->start;
        shares[i].end = next;
        shares[i].has_thread =
            i > 0 && pthread_create(&shares[i].thread, NULL, scan_share, &shares[i]) == 0;
    }
    int failure = 0;
    for (struct share *share = shares; share < shares + count; share++) {
        if (share->has_thread)
            pthread_join(share->thread, NULL);
        else
            scan_share(share);
        plim_graph_take_words(graph, &share->words);
        failure = failure != 0 ? failure : share->failure;
    }
    return failure;
}
