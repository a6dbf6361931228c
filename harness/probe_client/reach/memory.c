/*
 * Finds all that may hold a reference in a stopped process, and has it scanned. Pages that it has
 * never touched are not read, nor is the allocator's or the probe's own.
 */
#include "harness/probe_client/procfs.h"
#include "harness/probe_client/reach/look.h"
#include "harness/probe_client/reach/scan.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LEAST_SPARSE_BYTES = 256 << 10, /* a shorter range is read without asking about its pages */
    STACK_COPY_BYTES = 1 << 20,     /* variables further from the stack pointer get no name */
    PAGEMAP_ENTRIES = 4096,
    IS_PRESENT_OR_SWAPPED = 62, /* the lower of those two bits in an entry of /proc/PID/pagemap */
};

struct reader {
    struct plim_look *look;
    int pagemap;
    uint64_t page;
    struct plim_scan_ranges ranges;
};

static void add_touched(struct reader *reader, uint64_t start, uint64_t end)
{
    const uint64_t page = reader->page;
    uint64_t entries[PAGEMAP_ENTRIES];
    uint64_t unread = start;
    for (uint64_t next = start / page; end - start > LEAST_SPARSE_BYTES && next * page < end;) {
        const uint64_t left = (end + page - 1) / page - next;
        const ssize_t got =
            pread(reader->pagemap, entries,
                  (left < PAGEMAP_ENTRIES ? left : PAGEMAP_ENTRIES) * sizeof *entries,
                  (off_t)(next * sizeof *entries));
        if (got <= 0)
            break;
        for (size_t i = 0; i < (size_t)got / sizeof *entries; i++, next++) {
            if (entries[i] >> IS_PRESENT_OR_SWAPPED != 0)
                continue;
            plim_scan_ranges_add(&reader->ranges, unread, next * page);
            unread = (next + 1) * page;
        }
    }
    plim_scan_ranges_add(&reader->ranges, unread, end);
}

/* Those that can be written, and those without a file, which may have been. */
static int list_mappings(const struct reader *reader)
{
    char *path = plim_format("/proc/%d/maps", (int)reader->look->reading);
    FILE *in = fopen(path, "re");
    const int rc = in != NULL ? 0 : -errno;
    free(path);
    char *line = NULL;
    for (size_t size = 0; in != NULL && getline(&line, &size, in) > 0;) {
        char *at = line;
        struct plim_look_mapping mapping = {.is_main_stack = strstr(line, " [stack]\n") != NULL};
        mapping.start = strtoull(at, &at, 16);
        mapping.end = strtoull(at + 1, &at, 16);
        if (at[1] == 'r' && (at[2] == 'w' || (at[3] != 'x' && strpbrk(at, "/[") == NULL)))
            *PLIM_VEC_PUSH(&reader->look->mappings) = mapping;
    }
    free(line);
    if (in != NULL)
        fclose(in);
    return rc;
}

/* Adds the extents from `*next` on that start below `limit`, neighbours together. */
static void add_extents(struct reader *reader, uint32_t *next, uint64_t limit)
{
    const struct plim_graph *graph = &reader->look->graph;
    uint64_t start = 0;
    uint64_t end = 0;
    for (; *next < graph->heap_extents && graph->extents.items[*next].start < limit; ++*next) {
        const struct plim_extent *extent = &graph->extents.items[*next];
        if (extent->start != end) {
            add_touched(reader, start, end);
            start = extent->start;
        }
        end = extent->start + extent->block_size * extent->count;
    }
    add_touched(reader, start, end);
}

static void add_all(struct reader *reader)
{
    const struct plim_hello_record *hello = &reader->look->client->hello;
    uint32_t next = 0;
    PLIM_VEC_EACH(const struct plim_look_mapping, mapping, &reader->look->mappings) {
        if (mapping->start >= hello->zone_start && mapping->start < hello->zone_end)
            continue;
        /* Without a zone, the heap lies in these mappings like anything else. */
        if (hello->zone_end != 0)
            add_extents(reader, &next, mapping->start);
        add_touched(reader, mapping->start, mapping->end);
    }
}

uint64_t plim_look_word(const struct plim_look *look, uint64_t address)
{
    uint64_t word = 0;
    return plim_scan_copy(look->reading, address, &word, sizeof word) > 0 ? word : 0;
}

/* glibc's thread pointer leads to a vector of two words for each module, after its length. */
static void find_tls(const struct reader *reader, const struct plim_paused_thread *thread)
{
    const uint64_t entry = 2 * sizeof(uint64_t);
    const uint64_t vector = plim_look_word(reader->look, thread->thread_pointer + sizeof(uint64_t));
    const uint64_t length = plim_look_word(reader->look, vector - entry);
    PLIM_VEC_EACH(const struct plim_storage_record, module, &reader->look->modules) {
        if (module->tls_size == 0 || module->tls_module > length)
            continue;
        const uint64_t start = plim_look_word(reader->look, vector + module->tls_module * entry);
        if (start != 0 && start != UINT64_MAX)
            *PLIM_VEC_PUSH(&reader->look->tls) = (struct plim_look_tls){module, start};
    }
}

static void copy_stack(struct plim_look *look, const struct plim_paused_thread *thread)
{
    struct plim_look_stack *stack = PLIM_VEC_PUSH(&look->stacks);
    PLIM_VEC_EACH(const struct plim_look_mapping, mapping, &look->mappings) {
        if (thread->stack_pointer < mapping->start || thread->stack_pointer >= mapping->end)
            continue;
        const uint64_t used = mapping->end - thread->stack_pointer;
        const size_t size = used < STACK_COPY_BYTES ? used : STACK_COPY_BYTES;
        stack->words = plim_realloc(NULL, size, 1);
        const ssize_t got =
            plim_scan_copy(look->reading, thread->stack_pointer, stack->words, size);
        stack->word_count = got > 0 ? (size_t)got / sizeof *stack->words : 0;
    }
}

static void take_epoll_data(struct plim_look *look, pid_t pid, const char *descriptor)
{
    char *path = plim_format("/proc/%d/fdinfo/%s", (int)pid, descriptor);
    FILE *in = fopen(path, "re");
    free(path);
    if (in == NULL)
        return;
    for (char line[256]; fgets(line, sizeof line, in) != NULL;) {
        const char *data = strstr(line, " data:");
        if (data != NULL)
            *PLIM_VEC_PUSH(&look->epoll_data) = strtoull(data + strlen(" data:"), NULL, 16);
    }
    fclose(in);
}

/* A server may keep its only pointer to a connection in the kernel. */
static void find_epoll_data(const struct reader *reader)
{
    static const char epoll[] = "anon_inode:[eventpoll]";
    char *path = plim_format("/proc/%d/fd", (int)reader->look->reading);
    DIR *folder = opendir(path);
    free(path);
    if (folder == NULL)
        return;
    for (const struct dirent *entry = NULL; (entry = readdir(folder)) != NULL;) {
        char target[sizeof epoll] = "";
        if (readlinkat(dirfd(folder), entry->d_name, target, sizeof target - 1) > 0 &&
            strcmp(target, epoll) == 0)
            take_epoll_data(reader->look, reader->look->reading, entry->d_name);
    }
    closedir(folder);
}

int plim_look_read(struct plim_look *look)
{
    look->reading = plim_procfs_living_thread(look->client->pid);
    struct reader reader = {look, .page = (uint64_t)getpagesize()};
    const int rc = list_mappings(&reader);
    if (rc < 0)
        return rc;
    char *path = plim_format("/proc/%d/pagemap", (int)look->reading);
    reader.pagemap = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    add_all(&reader);
    const int failure = plim_scan_process(look->reading, &reader.ranges, &look->graph);
    PLIM_VEC_EACH(const struct plim_paused_thread, thread, &look->pause.threads) {
        if (thread->is_stopped)
            find_tls(&reader, thread);
        copy_stack(look, thread);
    }
    find_epoll_data(&reader);
    free(reader.ranges.items);
    if (reader.pagemap >= 0)
        close(reader.pagemap);
    return look->mappings.count > 0 ? failure : -ESRCH;
}
