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

/* Whether the code at `address` is in an event loop's library whose timers are being counted. */
bool plim_library_is_loop(uintptr_t address);

/* `ours` if the real `name` is in one library with `witness`, and otherwise the real one. */
plim_function plim_library_choose(_Atomic plim_function *cache, const char *name,
                                  const char *witness, plim_function ours);

/* All the registers in which a function can be given arguments. */
#define PLIM_ANY_PARAMETERS                                                                    \
    uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, uintptr_t g, \
        uintptr_t h, double s, double t, double u, double v, double w, double x, double y,     \
        double z
typedef uintptr_t plim_any_function(PLIM_ANY_PARAMETERS);

/*
 * Exports `our_##name` as `name`, for a name that a program may well have given to a function of
 * its own. Such a function gets all its arguments, whatever their types, and nothing is counted.
 */
#define PLIM_STAND_IN(name, witness)                                                \
    PLIM_EXPORT plim_any_function any_##name __asm__(#name);                        \
    uintptr_t any_##name(PLIM_ANY_PARAMETERS)                                       \
    {                                                                               \
        static _Atomic plim_function cache;                                         \
        plim_any_function *const chosen = (plim_any_function *)plim_library_choose( \
            &cache, #name, witness, (plim_function)our_##name);                     \
        return chosen(a, b, c, d, e, f, g, h, s, t, u, v, w, x, y, z);              \
    }

#endif
