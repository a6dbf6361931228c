/*
 * Notes who opened each descriptor, by standing in for the calls that make them. The count itself
 * comes from /proc, so one made in some other way is counted and only lacks a stack.
 */
#ifndef PLIM_INPROCESS_PROBE_DESCRIPTORS_H
#define PLIM_INPROCESS_PROBE_DESCRIPTORS_H

#include <stdint.h>

/* Charges `fd`, unless it is negative, to the calling stack, and returns it. */
int plim_descriptors_opened(int fd);

/* How many connections the program has accepted. */
uint64_t plim_descriptors_accepted(void);

/* Forgets those that have been closed since. */
void plim_descriptors_prune(void);

#endif
