/* How a long run stands: small copies of results that their own threads go on changing. */
#ifndef PLIM_MEASURE_PROGRESS_H
#define PLIM_MEASURE_PROGRESS_H

#include "harness/model/result.h"
#include "harness/util/error.h"

struct plim_progress {
    struct plim_report report; /* verdicts, trends and the latest point of each series */
    PLIM_VEC(double) ends;     /* by result: plim_now() when it should be done, or NAN */
    double began;
};

void plim_progress_init(struct plim_progress *progress, const struct plim_report *report);
void plim_progress_fini(struct plim_progress *progress);

/* `result` has been judged. */
void plim_progress_update(struct plim_progress *progress, size_t position,
                          const struct plim_result *result, double seconds_left);

/* "25% done, 6 h left, 1,200,000 operations; so far 3 steady". The caller frees it. */
char *plim_progress_line(const struct plim_progress *progress);

/* Replaces a Prometheus textfile in one step, as node_exporter needs it. */
int plim_metrics_write(const char *path, const struct plim_report *report, struct plim_error *err);

#endif
