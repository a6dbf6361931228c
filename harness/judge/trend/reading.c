#include "harness/judge/trend/reading.h"

#include "harness/judge/trend/sampled.h"

#include <math.h>

/* The chance of a false alarm that the drift allows itself too. */
static const double sampling_risk = 0.003;
/* Any program makes a few names and small buffers when it first needs them. */
static const double trifle_bytes = 4096;
/* A pool opens connections or starts threads as it needs them: so many, or half as many again. */
static const double least_trifle_count = 4;
static const double most_trifle_count = 32;

bool plim_rise_is_real(double level, double rise, struct plim_caution caution)
{
    return caution.sample_period <= 0 ||
           plim_sampled_exceeds(level, level + rise, caution.sample_period, sampling_risk);
}

static bool is_trifle(double level, double rise, enum plim_unit unit)
{
    return rise <= (unit == PLIM_UNIT_BYTES
                        ? trifle_bytes
                        : fmin(fmax(level / 2, least_trifle_count), most_trifle_count));
}

bool plim_rise_is_large(const struct plim_curve *curve, double level, double rise,
                        struct plim_caution caution)
{
    /* Fractions are of some larger unit, in which nothing is known to be small. */
    return rise > 0 && plim_rise_is_real(level, rise, caution) &&
           !(curve->whole && is_trifle(level, rise, caution.unit));
}
