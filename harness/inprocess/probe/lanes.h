/*
 * Who may change the tally. The true peak takes one order of all changes, and so one lock, for
 * which threads would queue. But no change can be a peak while each lane of threads stays below a
 * ceiling, and the ceilings add up to no more than the peak. For so long the lanes are split, and
 * each has a lock of its own. A change that leaves its lane's bounds joins them again.
 */
#ifndef PLIM_INPROCESS_PROBE_LANES_H
#define PLIM_INPROCESS_PROBE_LANES_H

#include "harness/inprocess/probe/tally_protocol.h"

/* Joins the lanes, and forgets their past. No other thread may be running. */
void plim_lanes_reset(void);

/*
 * If the lanes are split and this one has room for the change: makes it, and keeps the lane locked
 * until plim_lanes_leave_own().
 */
bool plim_lanes_try_own(struct plim_tally *tally, unsigned lane, int64_t bytes);
void plim_lanes_leave_own(unsigned lane);

/* Locks all, joined. Returns how many changes were made while they were split. */
uint64_t plim_lanes_enter_all(void);
void plim_lanes_leave_all(void);

/* Makes a change with all locked, and returns the bytes of all lanes. */
int64_t plim_lanes_change(struct plim_tally *tally, unsigned lane, int64_t bytes);
/*
 * The last thing to do before leaving. A split lasts for about `changes` changes of a lane, and
 * while the heap stays within `dip` bytes of its recent lows.
 */
void plim_lanes_consider_split(const struct plim_tally *tally, int64_t dip, uint64_t changes);

#endif
