/*
 * Marks: how a program or a test tells `plimsoll watch` where its rounds end.
 *
 *     for (int round = 0; round < 60; round++) {
 *         for (int i = 0; i < 1000; i++)
 *             handle_request();
 *         plim_mark_gauge("sessions", session_count());
 *         plim_mark_round(1000);
 *     }
 *
 *     plimsoll watch -- ./program
 *
 * This header is all that it takes, in C or C++: there is nothing to link, and when the program
 * runs alone the marks do nothing. Any thread may call them, but no signal handler. They keep
 * errno.
 */
#ifndef PLIMSOLL_MARKS_H
#define PLIMSOLL_MARKS_H

#include <dlfcn.h>
#include <errno.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#define PLIM_MARKS_FROM_(pointer) static_cast<const struct plim_marks_ *>(pointer)
#define PLIM_MARKS_NULL_ nullptr
#else
#define PLIM_MARKS_FROM_(pointer) (pointer)
#define PLIM_MARKS_NULL_ ((void *)0)
#endif

/* For the functions below: what the probe offers, as the symbol plim_marks_v1. */
struct plim_marks_ {
    void (*end_round)(uint64_t ops);
    void (*set_gauge)(const char *name, int64_t value);
};

/* It is looked up, since a weak reference is fixed at 0 in a program that is linked without PIE. */
static inline const struct plim_marks_ *plim_marks_find_(void)
{
    static const struct plim_marks_ absent = {PLIM_MARKS_NULL_, PLIM_MARKS_NULL_};
    static const struct plim_marks_ *known;
    const struct plim_marks_ *marks = __atomic_load_n(&known, __ATOMIC_RELAXED);
    if (!marks) {
        const int saved = errno;
        marks = PLIM_MARKS_FROM_(dlsym(PLIM_MARKS_NULL_, "plim_marks_v1"));
        if (!marks) {
            dlerror();
            marks = &absent;
        }
        __atomic_store_n(&known, marks, __ATOMIC_RELAXED);
        errno = saved;
    }
    return marks;
}

/*
 * Ends a round in which `ops` operations were done. The sample is taken before the call returns,
 * so mark where the program holds the same each time. A verdict takes at least 6 rounds, and 30 or
 * more make a good one. With --drive or --every, which make rounds of their own, it does nothing.
 */
static inline void plim_mark_round(uint64_t ops)
{
    const struct plim_marks_ *marks = plim_marks_find_();
    if (marks->end_round)
        marks->end_round(ops);
}

/* Publishes a level, such as a table's size, to be judged like the heap. `name` is copied. */
static inline void plim_mark_gauge(const char *name, int64_t value)
{
    const struct plim_marks_ *marks = plim_marks_find_();
    if (marks->set_gauge)
        marks->set_gauge(name, value);
}

#undef PLIM_MARKS_FROM_
#undef PLIM_MARKS_NULL_
#ifdef __cplusplus
}
#endif

#endif
