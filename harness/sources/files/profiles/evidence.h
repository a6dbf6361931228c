/*
 * Files that already exist, on their way to recordings. They are read twice, so that only one is
 * in memory at a time: first to learn whose they are and when, then process by process, in order.
 */
#ifndef PLIM_SOURCES_FILES_PROFILES_EVIDENCE_H
#define PLIM_SOURCES_FILES_PROFILES_EVIDENCE_H

#include "harness/sources/files/profiles/contents.h"
#include "harness/sources/files/profiles/file_name.h"

enum {
    PLIM_EVIDENCE_FILE_LIMIT = 100000
};

struct plim_evidence_file {
    char *path;
    struct plim_contents piped; /* its bytes, if it cannot be read again */
    double modified;            /* Unix seconds; NAN for a pipe */
    bool is_table;              /* not a profile, so perhaps CSV; the rest is then unset */

    enum plim_dump_subject subject;
    double time; /* these two as in its dump */
    double allocated;
    char *program; /* its file name, or NULL */
    char *origin;  /* all that two profiles of one process must have in common */
    struct plim_file_name name;
};

/* One process's profiles of one subject, oldest first; or one table. */
struct plim_evidence_run {
    char *name;
    PLIM_VEC(struct plim_evidence_file *) files;
    struct plim_strings notes;
};

/* All zeroes is empty. */
struct plim_evidence {
    double ops_per_round; /* 0 if unknown */
    struct plim_symbol_search search;
    void (*on_file)(const char *path); /* called before each reading; may be NULL */

    PLIM_VEC(struct plim_evidence_file) files;
    PLIM_VEC(struct plim_evidence_run) runs;
    struct plim_strings notes; /* on files in folders that were left out */
};

/*
 * Fills in `files` from files, folders and "-". Fails if one that is named cannot be used, or a
 * folder has nothing that can; with -EINTR after a signal.
 */
int plim_evidence_survey(struct plim_evidence *evidence, const struct plim_strings *paths,
                         struct plim_error *err);

/* Fills in `runs` from `files`. */
void plim_evidence_group(struct plim_evidence *evidence);

/* Reads a run into an initialized recording, which ends as failed if that is not possible. */
void plim_evidence_record(const struct plim_evidence *evidence, const struct plim_evidence_run *run,
                          struct plim_recording *recording);

void plim_evidence_fini(struct plim_evidence *evidence);

#endif
