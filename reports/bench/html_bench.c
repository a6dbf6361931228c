/*
 * html_bench FOLDER [STACKS]: the time and size of the HTML report of a run with many distinct
 * stacks. It leaves the same heap in FOLDER for pprof too, whose own view can be timed beside it.
 */
#include "harness/util/interrupt.h"
#include "harness/util/outfile.h"
#include "harness/util/units.h"
#include "reports/reports.h"
#include "reports/tests/samples.h"

#include <stdlib.h>

static int measure(const struct plim_report *report, const char *folder, const char *name,
                   void (*write)(FILE *, const struct plim_report *), struct plim_error *err)
{
    char *path = plim_format("%s/%s", folder, name);
    struct plim_outfile file;
    int rc = plim_outfile_open(&file, path, err);
    if (rc == 0) {
        const double start = plim_now();
        write(file.out, report);
        const long bytes = ftell(file.out);
        rc = plim_outfile_commit(&file, err);
        printf("%s: %.2f MB in %.2f s\n", path, (double)bytes / 1e6, plim_now() - start);
    }
    free(path);
    return rc;
}

int main(int argc, char **argv)
{
    struct plim_error err;
    uint64_t stacks = 50000;
    if (argc < 2 || (argc > 2 && plim_parse_count(argv[2], &stacks, &err) < 0) ||
        stacks > UINT32_MAX) {
        fputs("usage: html_bench FOLDER [STACKS]\n", stderr);
        return 2;
    }
    struct plim_report report;
    sample_report(&report);
    sample_crowd(&report, (uint32_t)stacks);
    int rc = measure(&report, argv[1], "crowd.html", plim_write_html, &err);
    if (rc == 0)
        rc = measure(&report, argv[1], "crowd.pb.gz", plim_write_pprof, &err);
    plim_report_fini(&report);
    if (rc < 0)
        fprintf(stderr, "html_bench: %s\n", err.message);
    return rc < 0 ? 2 : 0;
}
