#include "harness/link/link.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void plim_link_init(struct plim_link *link, int fd, pid_t pid,
                    int (*wait)(struct plim_channel *channel, struct plim_error *err),
                    struct plim_recording *recording)
{
    *link = (struct plim_link){
        .channel = {.fd = fd, .wait = wait},
        .pid = pid,
        .recording = recording,
        .symbols = plim_symbols_create(recording),
    };
}

void plim_link_fini(struct plim_link *link)
{
    close(link->channel.fd);
    plim_symbols_destroy(link->symbols);
    plim_intern_fini(&link->site_numbers);
    free(link->lock_waits.items);
    free(link->classes.items);
    free(link->sites.items);
}

uint32_t plim_link_take_stack(struct plim_link *link, struct plim_record *record)
{
    uint64_t addresses[PLIM_STACK_LIMIT];
    const size_t sent = record->size / sizeof *addresses;
    plim_record_take(record, addresses, sizeof addresses);
    return plim_symbols_stack(link->symbols, addresses,
                              sent < PLIM_STACK_LIMIT ? sent : PLIM_STACK_LIMIT);
}

static void take_module(struct plim_link *link, struct plim_record *record)
{
    struct plim_module_record head;
    plim_record_take(record, &head, sizeof head);
    char *path = plim_record_take_text(record);
    /* A relative path is from the process's own folder, and a link is best followed now. */
    char *whole = plim_format("/proc/%d/cwd/%s", (int)link->pid, path);
    char *real = realpath(path[0] == '/' ? path : whole, NULL);
    const bool indirect = path[0] != '/' || strncmp(path, "/proc/", strlen("/proc/")) == 0;
    const struct plim_module module = {
        .path = indirect && real != NULL ? real : path,
        .start = head.start,
        .end = head.end,
        .bias = head.bias,
        .build_id = head.build_id,
        .build_id_size = head.build_id_size <= sizeof head.build_id ? head.build_id_size : 0,
    };
    plim_symbols_add_module(link->symbols, &module);
    free(real);
    free(whole);
    free(path);
}

int plim_link_read(struct plim_link *link, struct plim_record *record, struct plim_error *err)
{
    const int rc = plim_channel_read(&link->channel, record, err);
    if (rc > 0 && record->type == PLIM_RECORD_MODULE)
        take_module(link, record);
    if (rc > 0 && record->type == PLIM_RECORD_THREAD) {
        plim_record_take(record, &link->thread, sizeof link->thread);
        link->thread_stack = plim_link_take_stack(link, record);
    }
    return rc;
}

int plim_link_call(struct plim_link *link, struct plim_request request, struct plim_error *err)
{
    struct plim_record record;
    int rc = plim_channel_ask(&link->channel, request, err);
    while (rc >= 0 && (rc = plim_link_read(link, &record, err)) > 0) {
    }
    return rc;
}

int plim_link_hello(struct plim_link *link, struct plim_error *err)
{
    struct plim_record record;
    int rc = plim_channel_ask(&link->channel, (struct plim_request){.type = PLIM_ASK_HELLO}, err);
    while (rc >= 0 && (rc = plim_link_read(link, &record, err)) > 0) {
        if (record.type != PLIM_RECORD_HELLO)
            continue;
        plim_record_take(&record, &link->hello, sizeof link->hello);
        char *version = plim_record_take_text(&record);
        free(link->recording->allocator);
        link->recording->allocator =
            plim_format("jemalloc %.*s", (int)strcspn(version, "-"), version);
        free(version);
    }
    return rc;
}
