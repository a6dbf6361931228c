/* The comment by which a profile that Plimsoll exported is told from one that a program wrote. */
#ifndef PLIM_UTIL_PPROF_SIGNATURE_H
#define PLIM_UTIL_PPROF_SIGNATURE_H

#define PLIM_PPROF_SIGNATURE "Exported by Plimsoll"

#endif
