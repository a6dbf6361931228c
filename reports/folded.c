/* The live heap as folded stacks, "main;serve;malloc 4096", which flame graph tools read. */
#include "harness/util/text.h"
#include "reports/reports.h"
#include "reports/selection.h"
#include "reports/wording.h"

#include <math.h>
#include <stdlib.h>

/* The format has no escapes, so a name's own semicolons become colons. */
static void put_name(FILE *out, const char *name)
{
    char *printable = plim_text_printable(name);
    for (const char *at = printable; *at != '\0'; at++)
        fputc(*at == ';' ? ':' : *at, out);
    free(printable);
}

/* `root` is one more frame around all the others, or NULL. */
static void write_heap(FILE *out, const struct plim_recording *recording, const char *root)
{
    const struct plim_snapshot *heap = plim_final_heap(recording);
    if (heap == NULL)
        return;
    PLIM_VEC_EACH(const struct plim_holding, holding, &heap->holdings) {
        if (!(round(holding->amount) >= 1))
            continue;
        if (root != NULL) {
            put_name(out, root);
            fputc(';', out);
        }
        for (uint32_t i = recording->stacks.stacks.items[holding->stack].depth; i-- > 0;) {
            put_name(out, plim_stacks_frame(&recording->stacks, holding->stack, i)->function);
            fputc(i > 0 ? ';' : ' ', out);
        }
        fprintf(out, "%.0f\n", round(holding->amount));
    }
}

bool plim_report_has_heap(const struct plim_report *report)
{
    PLIM_VEC_EACH(const struct plim_result, result, &report->results) {
        const struct plim_snapshot *heap = plim_final_heap(&result->recording);
        if (heap != NULL && plim_snapshot_total(heap) >= 1)
            return true;
    }
    return false;
}

void plim_write_folded(FILE *out, const struct plim_report *report)
{
    struct plim_strings names = plim_distinct_names(report);
    for (size_t i = 0; i < names.count; i++)
        write_heap(out, &report->results.items[i].recording,
                   names.count > 1 ? names.items[i] : NULL);
    plim_strings_fini(&names);
}
