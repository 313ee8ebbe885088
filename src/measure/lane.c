/* Opens, switches and reads one slice on all of its targets, and enters what it counted. */
#include "base/clock.h"
#include "measure/state.h"

/* Clocks differ a little, and some move only with the timer tick. */
#define CLOCK_SLACK (20 * NANOSECONDS_PER_MILLISECOND)
#define CLOCK_STEP (5 * NANOSECONDS_PER_MILLISECOND)

static const size_t open_ledgers[] = {SPAN_RUN, LEDGER_PENDING};

static const struct backend_operations *operations_of(const struct measurement *measurement)
{
    return measurement->request.backend->operations;
}

static struct reading *last_of(const struct lane *lane, const struct cell *cell)
{
    return &lane->last.items[(size_t)(cell - lane->cells.items) * lane->slice->placements.count];
}

static void close_cell(struct measurement *measurement, struct cell *cell)
{
    if (cell->group)
        operations_of(measurement)->close(cell->group);
    cell->group = NULL;
}

static int mark_offline(struct measurement *measurement, struct cell *cell, tally_error *error)
{
    close_cell(measurement, cell);
    for (size_t i = 0; i < COUNT_OF(open_ledgers); i++)
        measurement->ledgers[open_ledgers[i]].interrupted[cell->place] = true;
    return measurement_note(measurement, error,
                            "CPU %d went offline, and its counts have a gap around that time",
                            cell->target.cpu);
}

static int mark_failed(struct measurement *measurement, struct lane *lane, struct cell *cell,
                       tally_cause cause, const tally_error *failure, tally_error *error)
{
    if (cell->target.cpu >= 0 && cause == TALLY_CAUSE_NOT_COUNTED &&
        (failure->code == ENXIO || failure->code == ENODEV))
        return mark_offline(measurement, cell, error);
    close_cell(measurement, cell);
    struct lane_place *place = &lane->places[cell->place];
    if (place->reason)
        return 0;
    place->cause = cause;
    place->reason = arena_string(measurement->lasting, failure->message);
    return place->reason ? 0 : FAIL_NO_MEMORY(error);
}

static bool open_cell(struct measurement *measurement, struct lane *lane, struct cell *cell,
                      struct refusal *refusal)
{
    memset(last_of(lane, cell), 0, lane->slice->placements.count * sizeof(struct reading));
    cell->group = operations_of(measurement)
                      ->open(measurement->request.backend, lane->selection, lane->slice,
                             cell->target, refusal);
    return cell->group;
}

/* A thread that forks while its group is being built leaves the child a group that differs. */
static bool spoiled_by_fork(struct measurement *measurement, const struct cell *cell,
                            struct refusal *refusal)
{
    const struct backend_options *options = &measurement->pass.options;
    if (cell->target.thread <= 0 || !options->inherit || options->start_on_exec)
        return false;
    if (!cell->group)
        return refusal->error.code == EINVAL && refusal->placement == NO_INDEX;
    return operations_of(measurement)->read(cell->group, measurement->fresh, &refusal->error) < 0 &&
           refusal->error.code == ECHILD;
}

static int place_on_threads(struct measurement *measurement, struct lane *lane, tally_error *error)
{
    lane->cells.count = 0;
    VECTOR_EACH (thread, &measurement->pass.threads)
        if (!VECTOR_PUSH(&measurement->arena, &lane->cells,
                         (struct cell){{*thread, -1, -1}, 0, NULL}))
            return FAIL_NO_MEMORY(error);
    return 0;
}

int lane_open(struct measurement *measurement, struct lane *lane, tally_error *error)
{
    if (lane->follows_threads && place_on_threads(measurement, lane, error))
        return -1;
    if (!VECTOR_RESERVE(&measurement->arena, &lane->last,
                        lane->cells.count * lane->slice->placements.count))
        return FAIL_NO_MEMORY(error);
    lane->open = true;
    size_t ended = 0;
    VECTOR_EACH (cell, &lane->cells) {
        struct refusal refusal;
        bool opened = open_cell(measurement, lane, cell, &refusal);
        if (spoiled_by_fork(measurement, cell, &refusal))
            return FAIL(error, EAGAIN, "task %d forks too often to attach to it; try again",
                        cell->target.thread);
        if (opened || (refusal.error.code == ESRCH && ++ended < lane->cells.count))
            continue;
        if (refusal.cause == TALLY_CAUSE_NONE)
            return FAIL(error, refusal.error.code, "%s", refusal.error.message);
        if (mark_failed(measurement, lane, cell, refusal.cause, &refusal.error, error))
            return -1;
    }
    return 0;
}

void lane_close(struct measurement *measurement, struct lane *lane)
{
    VECTOR_EACH (cell, &lane->cells)
        close_cell(measurement, cell);
    lane->open = lane->running = false;
}

static int switch_cell(struct measurement *measurement, struct lane *lane, struct cell *cell,
                       tally_error *error)
{
    const struct backend_operations *operations = operations_of(measurement);
    tally_error failure;
    if (cell->group &&
        (lane->running ? operations->start : operations->stop)(cell->group, &failure))
        return mark_failed(measurement, lane, cell, TALLY_CAUSE_NOT_COUNTED, &failure, error);
    return 0;
}

int lane_start(struct measurement *measurement, struct lane *lane, bool at_exec, tally_error *error)
{
    lane->running = true;
    if (!at_exec || !lane->follows_threads)
        VECTOR_EACH (cell, &lane->cells)
            if (switch_cell(measurement, lane, cell, error))
                return -1;
    lane->unread_since = clock_nanoseconds();
    return 0;
}

static void add_unread_time(struct lane *lane)
{
    if (lane->running)
        lane->unread_time += clock_nanoseconds() - lane->unread_since;
}

int lane_stop(struct measurement *measurement, struct lane *lane, tally_error *error)
{
    add_unread_time(lane);
    lane->running = false;
    VECTOR_EACH (cell, &lane->cells)
        if (switch_cell(measurement, lane, cell, error))
            return -1;
    return 0;
}

/* The counters of a CPU that went offline stay frozen, even after it has returned. */
static bool has_frozen(const struct lane *lane, const struct cell *cell, uint64_t enabled)
{
    if (cell->target.cpu < 0 || cell->target.cgroup >= 0)
        return false;
    return enabled ? enabled + CLOCK_SLACK < lane->unread_time / 10 * 9
                   : lane->unread_time > CLOCK_STEP;
}

static int revive(struct measurement *measurement, struct lane *lane, struct cell *cell,
                  tally_error *error)
{
    struct refusal refusal;
    if (mark_offline(measurement, cell, error))
        return -1;
    if (open_cell(measurement, lane, cell, &refusal) && lane->running)
        return switch_cell(measurement, lane, cell, error);
    return 0;
}

/* Adds to the measurement's `step` what the cell has counted since it was last read. */
static int read_cell(struct measurement *measurement, struct lane *lane, struct cell *cell,
                     tally_error *error)
{
    if (!cell->group) {
        bool offline = cell->target.cpu >= 0 && !lane->places[cell->place].reason;
        return offline ? revive(measurement, lane, cell, error) : 0;
    }
    tally_error failure;
    const struct reading *fresh = measurement->fresh;
    int outcome = operations_of(measurement)->read(cell->group, measurement->fresh, &failure);
    if (outcome == BACKEND_GROUP_LOST && cell->target.cpu >= 0)
        return revive(measurement, lane, cell, error);
    if (outcome == BACKEND_GROUP_LOST)
        error_format(&failure, EIO, "the kernel took its counter away");
    if (outcome)
        return mark_failed(measurement, lane, cell, TALLY_CAUSE_NOT_COUNTED, &failure, error);
    struct reading *last = last_of(lane, cell);
    uint64_t enabled = 0;
    for (size_t i = 0; i < lane->slice->placements.count; i++) {
        enabled |= fresh[i].enabled - last[i].enabled;
        measurement->step[i].count += fresh[i].count - last[i].count;
        measurement->step[i].enabled += fresh[i].enabled - last[i].enabled;
        measurement->step[i].running += fresh[i].running - last[i].running;
        last[i] = fresh[i];
    }
    return has_frozen(lane, cell, enabled) ? revive(measurement, lane, cell, error) : 0;
}

static int begin_estimating(struct measurement *measurement, tally_error *error)
{
    for (size_t i = 0; i < LEDGER_COUNT; i++) {
        measurement->ledgers[i].estimators =
            ARENA_NEW(&measurement->arena, struct estimator,
                      measurement->places.count * measurement->slot_count);
        if (!measurement->ledgers[i].estimators)
            return FAIL_NO_MEMORY(error);
    }
    return 0;
}

static bool is_multiplexed(const struct measurement *measurement, const struct lane *lane)
{
    if (!lane->is_hardware || measurement->request.exact)
        return false;
    /* On a hybrid CPU, time on the other core type looks the same. */
    return lane->has_rivals || (measurement->core_pmus.count < 2 &&
                                measurement->step[0].running < measurement->step[0].enabled);
}

static int enter_step(struct measurement *measurement, struct lane *lane, size_t place,
                      tally_error *error)
{
    if (is_multiplexed(measurement, lane)) {
        measurement->kernel_multiplexes |= !lane->rotated;
        if (!measurement->ledgers[SPAN_RUN].estimators && begin_estimating(measurement, error))
            return -1;
    }
    size_t first = place * measurement->slot_count + lane->first_slot;
    for (size_t member = 0; member < lane->slice->placements.count; member++) {
        struct reading step = measurement->step[member];
        measurement->step[member] = (struct reading){0};
        for (size_t i = 0; i < COUNT_OF(open_ledgers); i++) {
            struct ledger *ledger = &measurement->ledgers[open_ledgers[i]];
            ledger->readings[first + member].count += step.count;
            ledger->readings[first + member].enabled += step.enabled;
            ledger->readings[first + member].running += step.running;
            if (ledger->estimators && lane->is_hardware && step.running)
                estimator_add(&ledger->estimators[first + member],
                              (struct stretch){(double)step.count, (double)step.running});
        }
    }
    return 0;
}

int lane_read(struct measurement *measurement, struct lane *lane, tally_error *error)
{
    add_unread_time(lane);
    VECTOR_EACH (cell, &lane->cells) {
        bool ends_place = cell == VECTOR_LAST(&lane->cells) || cell[1].place != cell->place;
        if (read_cell(measurement, lane, cell, error) ||
            (ends_place && enter_step(measurement, lane, cell->place, error)))
            return -1;
    }
    lane->unread_time = 0;
    lane->unread_since = clock_nanoseconds();
    return 0;
}
