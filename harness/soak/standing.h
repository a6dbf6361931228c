/* How a long run stands: small copies of results that their own threads go on changing. */
#ifndef PLIM_SOAK_STANDING_H
#define PLIM_SOAK_STANDING_H

#include "harness/model/result.h"
#include "harness/util/error.h"

struct plim_standing {
    struct plim_report report; /* verdicts, trends and the latest point of each series */
    PLIM_VEC(double) ends;     /* by result: plim_now() when it should be done, or NAN */
    double began;
};

void plim_standing_init(struct plim_standing *standing, const struct plim_report *report);
void plim_standing_fini(struct plim_standing *standing);

/* `result` has been judged. */
void plim_standing_update(struct plim_standing *standing, size_t position,
                          const struct plim_result *result, double seconds_left);

/* "25% done, 6 h left, 1,200,000 operations; so far 3 steady". The caller frees it. */
char *plim_standing_line(const struct plim_standing *standing);

/* Replaces a Prometheus textfile in one step, as node_exporter needs it. */
int plim_metrics_write(const char *path, const struct plim_report *report, struct plim_error *err);

#endif
