#ifndef SIM_COUNT_PROFILE_PART_H
#define SIM_COUNT_PROFILE_PART_H

#include "count/profile_table.h"

/*
 * Appends what the table has counted to the counts file, adds it to `totals`, and zeroes it. Takes
 * the lock.
 */
void profile_part_write(struct profile_table *table, int counts_file, int thread,
                        struct sim_counts *totals);

#endif
