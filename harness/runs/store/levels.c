#include "harness/runs/store/levels.h"

#include <stdlib.h>

/* Gives the first column of the first row, or 0. */
static int64_t run_on_track(struct plim_database *db, const char *sql,
                            const struct plim_summary *summary, const struct plim_figure *figure)
{
    sqlite3_stmt *query = plim_database_query(db, sql, figure->unit == PLIM_UNIT_BYTES);
    sqlite3_bind_text(query, 2, summary->name, -1, SQLITE_STATIC);
    sqlite3_bind_text(query, 3, plim_summary_terms(summary), -1, free);
    sqlite3_bind_text(query, 4, figure->name, -1, SQLITE_STATIC);
    return plim_database_next(db, query) ? sqlite3_column_int64(query, 0) : 0;
}

int64_t plim_levels_track(struct plim_database *db, const struct plim_summary *summary,
                          const struct plim_figure *figure)
{
    return run_on_track(db, "SELECT track FROM tracks WHERE (name, terms, figure) = (?2, ?3, ?4)",
                        summary, figure);
}

void plim_levels_write(struct plim_database *db, int64_t run,
                       const struct plim_recording *recording)
{
    struct plim_summary summary = plim_summarize(recording, PLIM_SUMMARY_LEVELS);
    PLIM_VEC_EACH(const struct plim_figure, figure, &summary.figures) {
        int64_t track = plim_levels_track(db, &summary, figure);
        if (track == 0) {
            run_on_track(db,
                         "INSERT INTO tracks (in_bytes, name, terms, figure) VALUES (?, ?, ?, ?)",
                         &summary, figure);
            track = sqlite3_last_insert_rowid(db->handle);
        }
        sqlite3_stmt *level = plim_database_query(
            db, "INSERT OR REPLACE INTO levels (track, run, value, noise) VALUES (?, ?, ?, ?)",
            track);
        sqlite3_bind_int64(level, 2, run);
        sqlite3_bind_double(level, 3, figure->value);
        sqlite3_bind_double(level, 4, figure->noise);
        plim_database_next(db, level);
    }
    plim_summary_fini(&summary);
}
