/*
 * SQLite needs room to make room: a journal to delete, and a second copy to shrink the file. Where
 * there is none, the store is pruned in memory and written over the start of its own file. That
 * one write has no journal on disk, so it is the last resort. Only tables of the first version are
 * named here, since an upgrade would need room too.
 */
#include "harness/runs/store/store.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>

enum {
    /* An unfinished run that has written nothing for this long is taken to be dead. */
    SILENCE_SECONDS = 24 * 60 * 60
};

static int prune_in_place(struct plim_database *db, struct plim_pruning *pruning,
                          struct plim_error *err)
{
    plim_database_begin_writing(db);
    sqlite3_stmt *removal = plim_database_query(
        db,
        "DELETE FROM runs WHERE run NOT IN (SELECT run FROM runs ORDER BY run DESC LIMIT ?1)"
        " AND started < ?2 AND (finished OR updated < ?3)",
        (int64_t)pruning->keep);
    sqlite3_bind_int64(removal, 2, pruning->before);
    sqlite3_bind_int64(removal, 3, pruning->now - SILENCE_SECONDS);
    plim_database_next(db, removal);
    const int64_t removed = sqlite3_changes(db->handle);
    plim_database_run(db, "DELETE FROM levels WHERE run NOT IN (SELECT run FROM runs)", 0);
    plim_database_run(db, "DELETE FROM tracks WHERE track NOT IN (SELECT track FROM levels)", 0);
    pruning->left = plim_database_run(db, "SELECT count(*) FROM runs", 0);
    const int rc = plim_database_end(db, err);
    if (rc < 0)
        return rc;
    pruning->removed += removed;
    if (removed > 0 || plim_database_run(db, "PRAGMA freelist_count", 0) > 0)
        plim_database_run(db, "VACUUM", 0);
    return plim_database_end(db, err);
}

/* Past the limit on file size a write fails even within the file, and so would its undoing. */
static bool may_write_whole(struct plim_database *db)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || (rlim_t)plim_database_size(db) <= limit.rlim_cur;
}

static int write_back(struct plim_database *db, struct plim_database *pruned,
                      struct plim_error *err)
{
    if (!may_write_whole(pruned))
        plim_database_fail(
            db, -EFBIG,
            "the runs to keep take %lld bytes, which is over the limit on file size; keep fewer",
            (long long)plim_database_size(pruned));
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    plim_database_copy(db, pruned);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return plim_database_end(db, err);
}

static int prune_in_memory(struct plim_database *db, struct plim_pruning *pruning,
                           struct plim_error *err)
{
    /* The lock stays until the store is closed, so no run can arrive and be written over. */
    plim_database_run(db, "PRAGMA journal_mode = MEMORY", 0);
    plim_database_run(db, "PRAGMA locking_mode = EXCLUSIVE", 0);
    plim_database_run(db, "BEGIN EXCLUSIVE", 0);
    int rc = plim_database_end(db, err);
    if (rc < 0)
        return rc;
    struct plim_database copy = plim_database_private_copy(db, ":memory:");
    plim_database_run(&copy, "PRAGMA temp_store = MEMORY", 0);
    rc = prune_in_place(&copy, pruning, err);
    if (rc == 0)
        rc = write_back(db, &copy, err);
    plim_database_close(&copy);
    return rc;
}

int plim_store_prune(struct plim_store *store, struct plim_pruning *pruning, struct plim_error *err)
{
    struct plim_database *db = &store->db;
    pruning->removed = 0;
    const int rc = may_write_whole(db) ? prune_in_place(db, pruning, err) : -EFBIG;
    /* SQLite reports some writes that find no room as plain errors of I/O. */
    const bool no_room = rc == -ENOSPC || rc == -EDQUOT || rc == -EFBIG || rc == -EIO;
    return no_room ? prune_in_memory(db, pruning, err) : rc;
}
