/* A measurement's life: preparing it, and running its passes. */
#include "backend/perf/syscall.h"
#include "base/clock.h"
#include "measure/state.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/*
 * Readings begin often and thin out unless the kernel proves to multiplex. One a second still
 * finds CPUs that went offline, and keeps Intel's 8-bit shares of the slots precise.
 */
#define SHORTEST_POLL (10 * NANOSECONDS_PER_MILLISECOND)
#define LONGEST_POLL NANOSECONDS_PER_SECOND

enum {
    POLL_TO_COST_RATIO = 20
};

int measurement_note(struct measurement *measurement, tally_error *error, const char *format, ...)
{
    char note[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    if (string_list_has(&measurement->notes, note))
        return 0;
    const char *copy = arena_string(measurement->lasting, note);
    return copy && VECTOR_PUSH(&measurement->arena, &measurement->notes, copy)
               ? 0
               : FAIL_NO_MEMORY(error);
}

static int admit(struct measurement *measurement, tally_error *error)
{
    const struct measurement_request *request = &measurement->request;
    VECTOR_EACH (event, &request->selection->events)
        if (request->cgroups.count && event->parts.count &&
            event->parts.items[0].kind == PMU_UNCORE &&
            event_refuse(event, measurement->lasting, TALLY_CAUSE_UNSUPPORTED,
                         "it counts for a whole socket, not for a cgroup; use -a", error))
            return -1;
    if (request->backend->whole_cpus_only)
        return 0;
    struct target target = TARGET_SELF;
    if (request->cpus.count)
        target = (struct target){-1, request->cpus.items[0], -1};
    return perf_admit_holding(request->machine, measurement->lasting, &request->selection->events,
                              target, &measurement->held, error);
}

static int note_scopes(struct measurement *measurement, tally_error *error)
{
    const struct measurement_request *request = &measurement->request;
    bool whole_machine = request->cpus.count &&
                         request->cpus.count == host_online_cpus(request->machine->host)->count;
    for (size_t i = 0; i < request->selection->events.count; i++) {
        const struct event *event = &request->selection->events.items[i];
        if (!event->parts.count)
            continue;
        const struct event_part *part = &event->parts.items[0];
        if (measurement->columns[i].misses_core_types &&
            measurement_note(measurement, error, "%s covers only the time spent on %s cores",
                             event->name, part->pmu_name))
            return -1;
        if (part->sharing != SHARED_BY_NONE && !whole_machine &&
            measurement_note(measurement, error, "%s counts everything that runs on the same %s",
                             event->name, part->sharing == SHARED_BY_CORE ? "core" : "socket"))
            return -1;
    }
    VECTOR_EACH (reason, &measurement->plan.reasons)
        if (measurement_note(
                measurement, error, "%s: %s",
                request->exact ? "the command runs more than once" : "events take turns", *reason))
            return -1;
    return 0;
}

static int allocate_ledgers(struct measurement *measurement, tally_error *error)
{
    struct arena *arena = &measurement->arena;
    size_t places = measurement->places.count;
    measurement->fresh = ARENA_NEW(arena, struct reading, measurement->slot_count + 1);
    measurement->step = ARENA_NEW(arena, struct reading, measurement->slot_count + 1);
    bool allocated = measurement->fresh && measurement->step;
    for (size_t i = 0; i < LEDGER_COUNT; i++) {
        struct ledger *ledger = &measurement->ledgers[i];
        ledger->readings = ARENA_NEW(arena, struct reading, places * measurement->slot_count + 1);
        ledger->interrupted = ARENA_NEW(arena, bool, places);
        allocated &= ledger->readings && ledger->interrupted;
    }
    return allocated ? 0 : FAIL_NO_MEMORY(error);
}

struct measurement *measurement_prepare(const struct measurement_request *request,
                                        struct arena *arena, tally_error *error)
{
    struct measurement *measurement = malloc(sizeof *measurement);
    if (!measurement) {
        error_format(error, ENOMEM, "out of memory");
        return NULL;
    }
    *measurement = (struct measurement){
        .request = *request, .lasting = arena, .turn_due = UINT64_MAX, .poll_due = UINT64_MAX};
    if (admit(measurement, error) || layout_places(measurement, error) ||
        trial_plan(measurement, error) || layout_lanes(measurement, error) ||
        columns_make(measurement, error) || allocate_ledgers(measurement, error) ||
        note_scopes(measurement, error)) {
        measurement_close(measurement);
        return NULL;
    }
    return measurement;
}

static void close_lanes(struct measurement *measurement)
{
    VECTOR_EACH (lane, &measurement->lanes)
        lane_close(measurement, lane);
    measurement->turn_due = measurement->poll_due = UINT64_MAX;
}

void measurement_close(struct measurement *measurement)
{
    if (!measurement)
        return;
    close_lanes(measurement);
    VECTOR_EACH (descriptor, &measurement->held)
        close(*descriptor);
    arena_free(&measurement->arena);
    free(measurement);
}

static void clear_ledger(const struct measurement *measurement, struct ledger *ledger)
{
    size_t slots = measurement->places.count * measurement->slot_count;
    ledger->nanoseconds = 0;
    memset(ledger->readings, 0, slots * sizeof *ledger->readings);
    memset(ledger->interrupted, 0, measurement->places.count * sizeof *ledger->interrupted);
    if (ledger->estimators)
        memset(ledger->estimators, 0, slots * sizeof *ledger->estimators);
}

static void forget_run(struct measurement *measurement)
{
    for (size_t i = 0; i < LEDGER_COUNT; i++)
        clear_ledger(measurement, &measurement->ledgers[i]);
    VECTOR_EACH (lane, &measurement->lanes)
        for (size_t place = 0; place < measurement->places.count; place++)
            lane->places[place].reason = NULL;
    measurement->started = measurement->may_miss_threads = false;
}

int measurement_open(struct measurement *measurement, const struct measurement_pass *pass,
                     tally_error *error)
{
    close_lanes(measurement);
    measurement->pass = pass ? *pass : (struct measurement_pass){0};
    if (!measurement->pass.number)
        forget_run(measurement);
    rotation_begin(measurement);
    struct backend_options *options = &measurement->request.backend->options;
    VECTOR_EACH (lane, &measurement->lanes) {
        if (measurement->request.exact && lane->rank != measurement->pass.number)
            continue;
        *options = measurement->pass.options;
        options->start_on_exec &= rotation_includes(measurement, lane);
        if (lane_open(measurement, lane, error)) {
            close_lanes(measurement);
            return -1;
        }
    }
    return 0;
}

void measurement_doubt_threads(struct measurement *measurement)
{
    measurement->may_miss_threads = true;
}

static void schedule_poll(struct measurement *measurement, uint64_t cost)
{
    bool has_hardware = false;
    VECTOR_EACH (lane, &measurement->lanes)
        has_hardware |= lane->open && lane->is_hardware && !lane->rotated;
    uint64_t period = measurement->kernel_multiplexes ? SHORTEST_POLL : measurement->poll_period;
    if (period < measurement->request.shortest_turn)
        period = measurement->request.shortest_turn;
    if (period < cost * POLL_TO_COST_RATIO)
        period = cost * POLL_TO_COST_RATIO;
    if (period > LONGEST_POLL || !has_hardware)
        period = LONGEST_POLL;
    uint64_t longest_sleep = measurement->request.backend->longest_sleep;
    if (longest_sleep && period > longest_sleep)
        period = longest_sleep;
    measurement->poll_period = 2 * period;
    measurement->poll_due =
        has_hardware || !counts_threads(measurement) ? clock_nanoseconds() + period : UINT64_MAX;
}

static int start_lanes(struct measurement *measurement, bool hardware_only, tally_error *error)
{
    VECTOR_EACH (lane, &measurement->lanes)
        if (lane->open && !lane->running && (lane->is_hardware || !hardware_only) &&
            rotation_includes(measurement, lane) &&
            lane_start(measurement, lane, measurement->pass.options.start_on_exec, error))
            return -1;
    return 0;
}

int measurement_start(struct measurement *measurement, tally_error *error)
{
    measurement->started = true;
    measurement->kernel_multiplexes = false;
    measurement->started_at = measurement->read_at = clock_nanoseconds();
    /* For a cgroup the hardware goes first; backend/perf/cgroup_clock.h says why. */
    if ((measurement->request.cgroups.count && start_lanes(measurement, true, error)) ||
        start_lanes(measurement, false, error))
        return -1;
    measurement->poll_period = SHORTEST_POLL;
    schedule_poll(measurement, 0);
    rotation_schedule(measurement);
    return 0;
}

uint64_t measurement_due(const struct measurement *measurement)
{
    return measurement->turn_due < measurement->poll_due ? measurement->turn_due
                                                         : measurement->poll_due;
}

static int read_running_lanes(struct measurement *measurement, bool with_rotated,
                              tally_error *error)
{
    uint64_t began = clock_nanoseconds();
    VECTOR_EACH (lane, &measurement->lanes)
        if (lane->running && (with_rotated || !lane->rotated) &&
            lane_read(measurement, lane, error))
            return -1;
    schedule_poll(measurement, clock_nanoseconds() - began);
    return 0;
}

int measurement_tend(struct measurement *measurement, tally_error *error)
{
    uint64_t now = clock_nanoseconds();
    if (measurement->turn_due <= now && rotation_advance(measurement, error))
        return -1;
    return measurement->poll_due <= now ? read_running_lanes(measurement, false, error) : 0;
}

static void end_interval(struct measurement *measurement, uint64_t now)
{
    struct ledger *ledgers = measurement->ledgers;
    struct ledger spent = ledgers[SPAN_INTERVAL];
    ledgers[SPAN_INTERVAL] = ledgers[LEDGER_PENDING];
    ledgers[LEDGER_PENDING] = spent;
    clear_ledger(measurement, &ledgers[LEDGER_PENDING]);
    ledgers[SPAN_INTERVAL].nanoseconds = now - measurement->read_at;
    /* The clocks are counted in the first pass, so its time is the run's. */
    if (!measurement->pass.number)
        ledgers[SPAN_RUN].nanoseconds = now - measurement->started_at;
    measurement->read_at = now;
}

int measurement_read(struct measurement *measurement, tally_error *error)
{
    uint64_t now = clock_nanoseconds();
    if (!measurement->started)
        return 0;
    if (read_running_lanes(measurement, true, error))
        return -1;
    end_interval(measurement, now);
    return 0;
}

int measurement_stop(struct measurement *measurement, tally_error *error)
{
    uint64_t now = clock_nanoseconds();
    bool was_counting = false;
    int failed = 0;
    VECTOR_EACH (lane, &measurement->lanes) {
        lane->had_turn = lane->running;
        was_counting |= lane->running;
        failed = failed || (lane->running && lane_stop(measurement, lane, error));
    }
    VECTOR_EACH (lane, &measurement->lanes)
        failed = failed || (lane->had_turn && lane_read(measurement, lane, error));
    if (was_counting || (measurement->started && !measurement->lanes.count))
        end_interval(measurement, now);
    close_lanes(measurement);
    return failed ? -1 : 0;
}

const struct plan *measurement_plan(const struct measurement *measurement)
{
    return &measurement->plan;
}

size_t measurement_pass_count(const struct measurement *measurement)
{
    return measurement->pass_count;
}

size_t measurement_descriptor_count(const struct measurement *measurement, size_t thread_count)
{
    size_t count = 0;
    size_t for_cgroup_clock = measurement->request.cgroups.count > 0;
    VECTOR_EACH (lane, &measurement->lanes)
        count += (lane->follows_threads ? thread_count : lane->cells.count) *
                 (lane->slice->placements.count + for_cgroup_clock);
    return count;
}

size_t measurement_place_count(const struct measurement *measurement)
{
    return measurement->places.count;
}

struct place measurement_place(const struct measurement *measurement, size_t place)
{
    return measurement->places.items[place].place;
}

const measured_list *measurement_columns(const struct measurement *measurement)
{
    return &measurement->measured;
}

double measurement_seconds(const struct measurement *measurement, enum span span)
{
    return seconds_of(measurement->ledgers[span].nanoseconds);
}

const string_list *measurement_notes(const struct measurement *measurement)
{
    return &measurement->notes;
}
