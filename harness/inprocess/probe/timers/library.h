/* The functions of libraries that the probe does not link, and that may not be loaded at all. */
#ifndef PLIM_INPROCESS_PROBE_TIMERS_LIBRARY_H
#define PLIM_INPROCESS_PROBE_TIMERS_LIBRARY_H

#include "harness/inprocess/probe/own.h"

/* The address of `name` in any library but the probe, even one opened with RTLD_LOCAL; or NULL. */
plim_function plim_library_find(_Atomic plim_function *cache, const char *name);

/* The real `function`, which must be declared, or NULL. The library that has it stays loaded. */
#define PLIM_REAL(function)                                         \
    (__extension__({                                                \
        static _Atomic plim_function real;                          \
        (__typeof__(&function))plim_library_find(&real, #function); \
    }))

/* Calls the real `function`; where there is none, it gives `otherwise`. */
#define PLIM_CALL(otherwise, function, ...)                       \
    (__extension__({                                              \
        const __typeof__(&function) callee = PLIM_REAL(function); \
        callee != NULL ? callee(__VA_ARGS__) : (otherwise);       \
    }))

#endif
