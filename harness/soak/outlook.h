/* How a long run stands: small copies of results that their own threads go on changing. */
#ifndef PLIM_SOAK_OUTLOOK_H
#define PLIM_SOAK_OUTLOOK_H

#include "harness/model/result.h"
#include "harness/util/error.h"

struct plim_outlook {
    struct plim_report report; /* verdicts, trends and the latest point of each series */
    PLIM_VEC(double) ends;     /* by result: plim_now() when it should be done, or NAN */
    double began;
};

void plim_outlook_init(struct plim_outlook *outlook, const struct plim_report *report);
void plim_outlook_fini(struct plim_outlook *outlook);

/* `result` has been judged. */
void plim_outlook_update(struct plim_outlook *outlook, size_t position,
                         const struct plim_result *result, double seconds_left);

/* "25% done, 6 h left, 1,200,000 operations; so far 3 steady". The caller frees it. */
char *plim_outlook_line(const struct plim_outlook *outlook);

/* Replaces a Prometheus textfile in one step, as node_exporter needs it. */
int plim_metrics_write(const char *path, const struct plim_report *report, struct plim_error *err);

#endif
