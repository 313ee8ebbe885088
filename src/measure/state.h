/* The inside of a measurement, for the files of this folder that share the work on it. */
#ifndef MEASURE_STATE_H
#define MEASURE_STATE_H

#include "measure/estimate.h"
#include "measure/measurement.h"

/* A slice on one target. */
struct cell {
    struct target target;
    size_t place;
    struct backend_group *group; /* NULL while its CPU is offline, and after a failure */
};

typedef VECTOR(struct cell) cell_list;

struct lane_place {
    bool present;
    tally_cause cause; /* of a failure in this run */
    const char *reason;
};

/* A slice on all of its targets. */
struct lane {
    const struct selection *selection;
    const struct slice *slice;
    size_t first_slot;    /* each placement has a slot in the ledgers */
    size_t rank;          /* of its turn among those of its PMU; 0 if it has no rival */
    bool has_rivals;      /* for its counters, in the plan */
    bool rotated;         /* by us, so its own enabled time covers its turns only */
    bool follows_threads; /* if not, its cells are the same in every run */
    bool is_hardware;
    cell_list cells;             /* in the order of their places */
    VECTOR(struct reading) last; /* for each cell and placement */
    struct lane_place *places;
    bool open, running, had_turn;
    uint64_t unread_since, unread_time; /* it has run at least that long since it was read */
};

/* The turns of one core PMU, taken in a new random order each round. */
struct wheel {
    const struct core_type *core;
    index_list ranks;
    size_t position;
};

/* What was counted in one span. The arrays have a row for each place. */
struct ledger {
    uint64_t nanoseconds;
    struct reading *readings;     /* for each slot */
    struct estimator *estimators; /* likewise; NULL until something is multiplexed */
    bool *interrupted;            /* the CPU was offline for some of the time */
};

/* The ledgers of the spans, and one for the interval that has not ended. */
enum {
    LEDGER_PENDING = SPAN_COUNT,
    LEDGER_COUNT
};

struct source {
    const struct lane *lane;
    size_t slot;
};

/* One part of a column's event, from each slice that has it. */
struct series {
    const struct event_part *part;
    VECTOR(struct source) sources;
};

struct column {
    VECTOR(struct series) series;
    bool misses_core_types; /* a thread may run where it cannot be counted */
    bool mixes_passes;
};

struct place_state {
    struct place place;
    size_t first_of_core, first_of_node; /* the first places that share those with it */
    uint64_t taken;                      /* by the sum with this number */
};

struct measurement {
    struct measurement_request request;
    struct arena *lasting; /* the caller's, for what a result keeps */
    struct arena arena;
    id_list held;

    struct plan plan;
    VECTOR(struct place_state) places;
    VECTOR(struct lane) lanes;
    const struct lane *clock; /* gives rotated lanes their enabled time; NULL for the wall clock */
    struct selection clock_selection;
    VECTOR(struct wheel) wheels;
    size_t slot_count, pass_count;
    pmu_list core_pmus; /* several only if threads can move between core types */
    measured_list measured;
    struct column *columns;
    string_list notes;

    struct measurement_pass pass;
    struct ledger ledgers[LEDGER_COUNT];
    struct reading *fresh, *step; /* one for each slot, for the reading in progress */
    bool started, kernel_multiplexes, may_miss_threads;
    uint64_t started_at, read_at, turn_due, turn_cost, poll_due, poll_period;
    uint64_t seed, sum_number;
};

static inline bool counts_threads(const struct measurement *measurement)
{
    return !measurement->request.cpus.count;
}

/* layout.c: places and lanes. */
int layout_places(struct measurement *measurement, tally_error *error);
int layout_cells(struct measurement *measurement, const struct event_part *part, cell_list *cells,
                 tally_error *error);
int layout_lanes(struct measurement *measurement, tally_error *error);

/* trial.c: makes a plan that the back end accepts. */
int trial_plan(struct measurement *measurement, tally_error *error);

/* columns.c */
int columns_make(struct measurement *measurement, tally_error *error);

/* lane.c. A counter that fails makes its values unavailable; the calls fail only for want of
 * memory or descriptors, or with EAGAIN. */
int lane_open(struct measurement *measurement, struct lane *lane, tally_error *error);
int lane_start(struct measurement *measurement, struct lane *lane, bool at_exec,
               tally_error *error);
int lane_stop(struct measurement *measurement, struct lane *lane, tally_error *error);
int lane_read(struct measurement *measurement, struct lane *lane, tally_error *error);
void lane_close(struct measurement *measurement, struct lane *lane);

/* rotation.c */
void rotation_begin(struct measurement *measurement);
bool rotation_includes(const struct measurement *measurement, const struct lane *lane);
void rotation_schedule(struct measurement *measurement);
int rotation_advance(struct measurement *measurement, tally_error *error);

/* measurement.c: says something once. */
int measurement_note(struct measurement *measurement, tally_error *error, const char *format, ...)
    PRINTF_LIKE(3, 4);

#endif
