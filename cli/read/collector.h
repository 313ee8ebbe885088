/* Sums the lines of another tool's file into a result. */
#ifndef READ_COLLECTOR_H
#define READ_COLLECTOR_H

#include "base/buffer.h"
#include "result/result.h"

/* One count on one line. */
struct count_line {
    struct text event, unit;
    struct text place; /* as perf writes it: "CPU3", "S0-D0-C1", "gzip-123"; or empty */
    struct text cgroup;
    int64_t time; /* the end of its interval in nanoseconds, or 0 */
    struct value value;
    double percent_running;
};

/* Set `result`, and `arena` for what is needed only while reading. */
struct collector {
    struct result *result;
    struct arena *arena;
    bool refuses_repeats; /* else an event's second line is a copy from another group */

    struct map name_index, place_index;
    index_list column_of_name;
    VECTOR(struct collector_place) places;
    VECTOR(struct collector_column) columns;
    struct buffer place_key;
    struct result_row *run_row, *interval;
    int64_t run, time, earlier_time;
    uint64_t round; /* changes with each interval and each run */
    bool run_has_counts;
};

/* Makes a value of perf's "<not counted>" and "<not supported>". */
bool count_line_take_absence(struct count_line *reading, struct text text);
/* perf writes two or six decimals and never three, so a lone mark groups digits unless this holds.
 */
bool count_line_may_have_fraction(const struct count_line *reading);

int collector_add(struct collector *collector, const struct count_line *reading,
                  tally_error *error);
/* The counts that follow belong to another run. */
void collector_next_run(struct collector *collector);
void collector_set_seconds(struct collector *collector, double seconds);
void collector_finish(struct collector *collector);

#endif
