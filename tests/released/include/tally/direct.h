/* One CPU's counters, programmed through /dev/cpu/N/msr. docs/direct.md is the manual. */
#ifndef TALLY_DIRECT_H
#define TALLY_DIRECT_H

#include "status.h"

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tally_direct tally_direct;

/* In place of an event's index, for start, stop and clear. */
#define TALLY_DIRECT_ALL SIZE_MAX

/*
 * Gives each event of the list a free counter of the CPU, stopped and at zero. They count all that
 * runs there. NULL if the events do not fit at once.
 */
TALLY_API tally_direct *tally_direct_open(const char *events, int cpu, tally_error *error);
/* Restores the registers and frees the handle, even if it fails. Takes NULL. */
TALLY_API int tally_direct_close(tally_direct *direct, tally_error *error);
/* For a signal handler that ends the program: restores the registers of every open handle. */
TALLY_API void tally_direct_restore_all(void);

TALLY_API size_t tally_direct_count(const tally_direct *direct);
/* As in "pmc2" or "fixed0"; NULL past the last event. */
TALLY_API const char *tally_direct_counter(const tally_direct *direct, size_t index);
/* The counter wraps at 2 to this power; 0 past the last event. */
TALLY_API unsigned tally_direct_width(const tally_direct *direct, size_t index);

/* A counter keeps its value while it is stopped. */
TALLY_API int tally_direct_start(tally_direct *direct, size_t index, tally_error *error);
TALLY_API int tally_direct_stop(tally_direct *direct, size_t index, tally_error *error);
TALLY_API int tally_direct_clear(tally_direct *direct, size_t index, tally_error *error);
/* Fails with ERANGE if the counter cannot be given that very value. */
TALLY_API int tally_direct_preset(tally_direct *direct, size_t index, uint64_t value,
                                  tally_error *error);
/* Fails with EBUSY if someone else has reprogrammed the counter. */
TALLY_API int tally_direct_read(tally_direct *direct, size_t index, uint64_t *value,
                                tally_error *error);
/* The events between two reads that are less than a wrap apart. */
TALLY_API uint64_t tally_direct_difference(const tally_direct *direct, size_t index,
                                           uint64_t earlier, uint64_t later);

#ifdef __cplusplus
}
#endif

#endif
