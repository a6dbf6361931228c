#include "support/outage.h"

const struct plim_fault outage_faults[] = {
    {"keep-peak-capacity", "the queue's tables never shrink, as Go's maps do not"},
    {0},
};
