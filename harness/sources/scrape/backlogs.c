#include "harness/sources/scrape/backlogs.h"

#include "harness/model/golang.h"
#include "harness/util/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define RETRIES "workqueue_retries_total"
#define ADDS "workqueue_adds_total"

enum {
    QUEUE_LIMIT = 256 /* kube-controller-manager has under a hundred */
};

/* "workqueue jobs", or its labels where none of them is its name. */
static char *holder_of(const char *labels)
{
    static const char *const keys[] = {"{name=\"", ",name=\""};
    for (size_t i = 0; i < PLIM_LEN(keys); i++) {
        const char *name = strstr(labels, keys[i]);
        if (name == NULL)
            continue;
        name += strlen(keys[i]);
        return plim_format("workqueue %.*s", (int)strcspn(name, "\""), name);
    }
    return *labels != '\0' ? plim_format("workqueue %s", labels) : plim_strdup("the workqueue");
}

static void put_surplus(struct plim_recording *recording, const char *raw_labels,
                        struct plim_point point)
{
    char *labels = plim_text_printable(raw_labels);
    char *name = plim_format(PLIM_RETRY_SURPLUS "%s", labels);
    struct plim_series *series =
        plim_recording_put(recording, name, PLIM_UNIT_COUNT, PLIM_PHASE_LOAD, point);
    series->role = PLIM_ROLE_SUSPECT;
    if (series->holder == NULL)
        series->holder = holder_of(labels);
    free(name);
    free(labels);
}

/* Adds that were no retries are no credit against later ones, so it counts from the lowest. */
void plim_backlogs_record(struct plim_backlogs *backlogs, const struct plim_page *page,
                          struct plim_point at, struct plim_recording *recording)
{
    PLIM_VEC_EACH(const struct plim_page_metric, retries, &page->metrics) {
        if (strcmp(retries->name, RETRIES) != 0)
            continue;
        const char *labels = retries->series + strlen(RETRIES);
        char *adds = plim_format(ADDS "%s", labels);
        const double ahead = retries->value - plim_page_value(page, adds);
        free(adds);
        uint32_t queue = 0;
        const bool known = plim_intern_find(&backlogs->queues, labels, strlen(labels), &queue);
        if (!isfinite(ahead) || (!known && backlogs->lowest.count == QUEUE_LIMIT))
            continue;
        if (!known) {
            queue = plim_intern(&backlogs->queues, labels, strlen(labels));
            *PLIM_VEC_PUSH(&backlogs->lowest) = ahead;
        }
        backlogs->lowest.items[queue] = fmin(backlogs->lowest.items[queue], ahead);
        at.value = ahead - backlogs->lowest.items[queue];
        put_surplus(recording, labels, at);
    }
}

void plim_backlogs_fini(struct plim_backlogs *backlogs)
{
    plim_intern_fini(&backlogs->queues);
    free(backlogs->lowest.items);
    *backlogs = (struct plim_backlogs){0};
}
