/* Sums the lines of another tool's file into a result. */
#ifndef READ_INTAKE_H
#define READ_INTAKE_H

#include "base/buffer.h"
#include "result/result.h"

/* One count on one line. */
struct reading {
    struct text event, unit;
    struct text place; /* as perf writes it: "CPU3", "S0-D0-C1", "gzip-123"; or empty */
    struct text cgroup;
    int64_t time; /* the end of its interval in nanoseconds, or 0 */
    struct value value;
    double percent_running;
};

/* Set `result`, and `arena` for what is needed only while reading. */
struct intake {
    struct result *result;
    struct arena *arena;
    bool refuses_repeats; /* else an event's second line is a copy from another group */

    struct map name_index, place_index;
    index_list column_of_name;
    VECTOR(struct intake_place) places;
    VECTOR(struct intake_column) columns;
    struct buffer place_key;
    struct result_row *run_row, *interval;
    int64_t run, time, earlier_time;
    uint64_t round; /* changes with each interval and each run */
    bool run_has_counts;
};

/* Makes a value of perf's "<not counted>" and "<not supported>". */
bool reading_take_absence(struct reading *reading, struct text text);
/* perf writes two or six decimals and never three, so a lone mark groups digits unless this holds.
 */
bool reading_may_have_fraction(const struct reading *reading);

int intake_add(struct intake *intake, const struct reading *reading, tally_error *error);
/* The counts that follow belong to another run. */
void intake_next_run(struct intake *intake);
void intake_set_seconds(struct intake *intake, double seconds);
void intake_finish(struct intake *intake);

#endif
