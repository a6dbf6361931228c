/* The lines of a program that a profile shows to be growing. A line is a blamed frame. */
#ifndef PLIM_JUDGE_SUSPECTS_H
#define PLIM_JUDGE_SUSPECTS_H

#include "harness/judge/trend.h"
#include "harness/model/profile.h"

/* Rates are per unit of the profile's axis. */
struct plim_suspect {
    uint32_t stack; /* the line's largest */
    double rate;
    double per_op;
    double per_second;
    double block_rate;
    double amount;
    double released; /* the share of `amount` that the drain gave back; NAN without a drain */
    double weight;   /* what ranks it: its rate, or the amount that it gained */
};

struct plim_suspects {
    struct plim_suspect *items; /* worst first; the caller frees them */
    size_t count;
    size_t capacity;
    enum plim_axis axis;
    double rate;      /* of them all together */
    double rest_rate; /* of all the other lines together */
    double slope;     /* of them all, by least squares over the last half of the profile */
    double block_rate;
    double middle; /* these two are places in the profile, on its axis */
    double end;
};

/* The least-squares slope of the points from `from` to `to` on the axis; NAN if there are few. */
double plim_slope_between(const struct plim_points *points, enum plim_axis axis, double from,
                          double to);

/* The lines whose own series are growing. */
struct plim_suspects plim_suspects_by_trend(const struct plim_profile *profile,
                                            const struct plim_stacks *stacks);

/* The lines that hold more in `to` than in `from`, beyond the sampling error. NULL holds nothing.
 */
struct plim_suspects plim_suspects_by_difference(const struct plim_profile *profile,
                                                 const struct plim_stacks *stacks,
                                                 const struct plim_snapshot *from,
                                                 const struct plim_snapshot *to);

#endif
