/* Made-up reports with round numbers, one of every verdict, for the tests of the formats. */
#ifndef PLIM_REPORTS_TESTS_SAMPLES_H
#define PLIM_REPORTS_TESTS_SAMPLES_H

#include "harness/model/result.h"

#include <stdio.h>

/* What users' code may be called: markup of every format, an escape sequence and invalid UTF-8. */
#define HOSTILE_PREFIX "</script><img src=x onerror=alert(1)>"
#define HOSTILE_NAME \
    HOSTILE_PREFIX " v<T&>::op|\\|`\"'; @all #1 www.a.test [a](b) {0} ]]>\x1b[2J\n\xff"

/* What sample_leak() holds when its load ends. */
enum {
    SAMPLE_LEAK_BYTES = 48 * 40000 + 65536 + 16384
};

/* An empty report. */
void sample_report(struct plim_report *report);

struct plim_result *sample_steady(struct plim_report *report, const char *name);
/* `text` is the blamed function's name, and a part of every other text that can be a user's. */
struct plim_result *sample_leak(struct plim_report *report, const char *text);
/* The same with a second site in the same function, at line 133, that is reached in two ways. */
void sample_two_lines(struct plim_report *report);
/* One result of each verdict. */
void sample_everything(struct plim_report *report);
/* A leak, a stall and a memory error, with HOSTILE_NAME wherever a text can be. */
void sample_hostile(struct plim_report *report);
/* A growing heap of so many distinct stacks, 24 calls deep. */
void sample_crowd(struct plim_report *report, uint32_t stack_count);

/* Writes the report to `path`, and releases it. */
void sample_save(struct plim_report *report, void (*write)(FILE *, const struct plim_report *),
                 const char *path);

#endif
