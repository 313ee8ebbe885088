/* Regions under `tally stat --sim --regions`, where the simulator does all the counting. */
#ifndef REGION_SIMULATOR_H
#define REGION_SIMULATOR_H

#include <stdbool.h>
#include <stdint.h>

/* Costs a few instructions anywhere else. */
bool simulator_wants_regions(void);

/*
 * Call once, as soon as TALLY_BEGIN and TALLY_END lead to the two functions below. The simulator
 * then takes the markers' own cost, which must not vary, out of every region.
 */
void simulator_calibrate(void);

/* Returns the simulator's copy of the name. */
const char *simulator_region_begin(const char *name, bool is_by_name, uintptr_t frame);
void simulator_region_end(const char *name, bool is_by_name, uintptr_t frame);

#endif
