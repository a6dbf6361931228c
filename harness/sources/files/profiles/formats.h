/* The reader of each format, and what they share. Each fills in an initialized dump. */
#ifndef PLIM_SOURCES_FILES_PROFILES_FORMATS_H
#define PLIM_SOURCES_FILES_PROFILES_FORMATS_H

#include "harness/sources/files/profiles/dump.h"
#include "harness/sources/files/profiles/scan.h"

/* These return as plim_dump_parse() does. With `skim` they may skip the samples. */
int plim_jemalloc_parse(struct plim_scan text, bool skim, struct plim_dump *dump,
                        struct plim_error *err);
int plim_legacy_parse(struct plim_scan text, struct plim_dump *dump, struct plim_error *err);
int plim_pprof_parse(const uint8_t *bytes, size_t size, struct plim_dump *dump,
                     struct plim_error *err);
/* The rest of `lines` as a copy of /proc/PID/maps. */
int plim_maps_parse(struct plim_text_lines *lines, struct plim_dump *dump, struct plim_error *err);

/* Gives -EMEDIUMTYPE and says what a file is, if its start shows a kind that is not read. */
int plim_refuse_lookalike(struct plim_scan start, struct plim_error *err);

/* A copy that lasts as long as the dump. */
const char *plim_dump_keep(struct plim_dump *dump, struct plim_scan text);
int plim_dump_add_mapping(struct plim_dump *dump, const struct plim_mapping *mapping,
                          struct plim_error *err);
/* Whether a stack may be `depth` deep and bring the frames of all stacks to `total`. */
int plim_dump_check_depth(size_t depth, size_t total, struct plim_error *err);
/* Reads "0x1 0x2 ..." into the steps of `sample`. */
int plim_dump_read_addresses(struct plim_dump *dump, struct plim_scan line,
                             struct plim_dump_sample *sample, struct plim_error *err);

/* "BLOCKS: BYTES [BLOCKS: BYTES]": what is live, and what was ever allocated. */
struct plim_counts {
    uint64_t blocks;
    uint64_t bytes;
    uint64_t all_blocks;
    uint64_t all_bytes;
};

bool plim_counts_scan(struct plim_scan *line, struct plim_counts *counts);

/* By how much sampled counts are multiplied to estimate the whole. */
double plim_sampling_scale(uint64_t blocks, uint64_t bytes, double period);

#endif
