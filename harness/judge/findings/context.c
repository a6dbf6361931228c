#include "harness/judge/findings/context.h"

#include <string.h>

struct plim_finding *plim_context_find(const struct plim_context *context, const char *series)
{
    PLIM_VEC_EACH(struct plim_finding, finding, &context->findings) {
        if (strcmp(finding->series->name, series) == 0)
            return finding;
    }
    return NULL;
}

const struct plim_finding *plim_context_first(const struct plim_context *context,
                                              enum plim_verdict verdict)
{
    const struct plim_finding *first = NULL;
    PLIM_VEC_EACH(const struct plim_finding, finding, &context->findings) {
        if (!finding->counts || finding->judgement.verdict != verdict)
            continue;
        if (finding->judgement.explained > 0)
            return finding;
        first = first != NULL ? first : finding;
    }
    return first;
}
