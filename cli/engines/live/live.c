#include "base/clock.h"
#include "engines/engines.h"
#include "engines/live/state.h"
#include "run/descriptors.h"
#include "run/idle.h"
#include "run/machine.h"
#include "run/signals.h"

static int choose_scope(struct live *live, tally_error *error)
{
    const struct run_request *request = live->job->request;
    struct scope *scope = &live->job->scope;
    if (request->backend && text_is(text_of(request->backend), "msr")) {
        if (scope_has_tasks(scope) || scope->cgroups.count)
            return FAIL(error, EINVAL, "the msr back end counts whole CPUs; use -a, -C or --pin");
        if (!scope->all_cpus && !scope->cpus.count)
            scope->cpus = request->launch.pin;
        scope->all_cpus = !scope->cpus.count;
        result_note(live->job->result, "the msr back end counts everything that runs on its CPUs");
    }
    if (scope_resolve(scope, live->job->result->arena, live->counting.machine->host, error))
        return -1;
    const struct breakdown *breakdown = &request->breakdown;
    if ((breakdown->by_cpu || breakdown->by_core || breakdown->by_socket) && !scope->cpus.count)
        return FAIL(error, EINVAL, "-A, --per-core and --per-socket need -a, -C or -G");
    return 0;
}

/* Sums take an any-thread count once a core; some formulas need to know for how many threads. */
static void note_sharers(struct live *live)
{
    struct arena *arena = live->job->result->arena;
    bool has_any_thread = false;
    VECTOR_EACH (event, &live->selection.events)
        has_any_thread |= event->parts.count && event->parts.items->sharing == SHARED_BY_CORE;
    if (!has_any_thread)
        return;
    id_list cores = {0};
    VECTOR_EACH (cpu, &live->job->scope.cpus)
        id_list_add(&cores, arena, host_cpu_place(live->counting.machine->host, *cpu).core);
    if (cores.count < live->job->scope.cpus.count)
        VECTOR_PUSH(arena, &live->selection.constants,
                    (struct metric_constant){METRIC_SHARERS, (double)live->job->scope.cpus.count /
                                                                 (double)cores.count});
}

static int choose_events(struct live *live, tally_error *error)
{
    const struct run_request *request = live->job->request;
    struct arena *arena = live->job->result->arena;
    struct selection_request wanted = {
        .events = request->events, .metrics = request->metrics, .default_if_empty = true};
    if (selection_make(&live->selection, arena, live->counting.machine, &wanted, error) ||
        events_limit_privilege(&live->selection.events, arena, request->privilege, error))
        return -1;
    note_sharers(live);
    if (scope_includes_idle_time(&live->job->scope))
        idle_refuse_metrics(&live->selection.metrics, wanted.metrics.count > 0);
    live->wants_core_counters = selection_uses_core_pmu(&live->selection);
    if (request->leave_shared)
        live_leave_shared_events(live);
    if (job_measures_command(live->job) && !request->delay_milliseconds)
        switches_find(&live->switches, arena, &live->selection);
    return 0;
}

static int prepare(struct job *job, tally_error *error)
{
    const struct run_request *request = job->request;
    struct result *result = job->result;
    struct live *live = job->state = ARENA_NEW(result->arena, struct live, 1);
    *live = (struct live){.job = job, .witness = -1};
    struct measurement_request *counting = &live->counting;
    counting->machine = request->machine ? request->machine : run_host_machine(error);
    if (!counting->machine || descriptors_reserve(0, error) || choose_scope(live, error))
        return -1;
    counting->cpus = job->scope.cpus;
    counting->cgroups = job->scope.cgroup_descriptors;
    counting->selection = &live->selection;
    counting->exact = request->exact;
    /* The msr back end comes first, since it adds to what the machine can count. */
    counting->backend =
        run_open_backend(request->backend, counting->machine, &counting->cpus, error);
    if (!counting->backend || choose_events(live, error) ||
        descriptors_reserve(live->selection.events.count, error))
        return -1;
    live->measurement = measurement_prepare(counting, result->arena, error);
    if (!live->measurement)
        return -1;
    switches_keep_denied(&live->switches, &live->selection);
    rows_begin(&live->rows, result, live->measurement, counting, request->breakdown,
               &job->scope.cgroups);
    for (size_t event = 0; event < live->selection.events.count; event++)
        if (live_left_event(live, event))
            result->events.items[event].sharing = SHARED_BY_SOCKET;
    size_t passes = measurement_pass_count(live->measurement);
    job->has_passes = passes > 1;
    if (job->has_passes && (!job->launch.command.count || request->interval_milliseconds))
        return FAIL(error, EINVAL,
                    "these events need %zu runs under --exact, which takes a command and no -I; "
                    "count fewer, or allow estimates",
                    passes);
    return 0;
}

static void keep_cpu_times(struct result_row *row, const event_list *events,
                           const struct rusage *usage)
{
    for (size_t i = 0; i < events->count; i++) {
        enum tool_event tool = events->items[i].tool;
        struct timeval time = tool == TOOL_USER_TIME ? usage->ru_utime : usage->ru_stime;
        uint64_t nanoseconds =
            (uint64_t)time.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)time.tv_usec * 1000;
        if (tool == TOOL_USER_TIME || tool == TOOL_SYSTEM_TIME)
            row->counts[i] = value_integer(nanoseconds, TALLY_COUNTED);
    }
}

static void keep_run(struct live *live)
{
    struct job *job = live->job;
    struct result_row *row = rows_keep_run(&live->rows, job->key);
    witness_judge(live->witness, &job->command, &live->rows, &live->selection, row);
    VECTOR_EACH (event, &live->switches.events)
        row->counts[*event] = live->switch_count;
    if (job_measures_command(job))
        keep_cpu_times(row, &live->selection.events, &job->command.usage);
    const char *advice = live_advice(live);
    if (advice)
        result_note(job->result, "%s", advice);
}

static int run_once(struct job *job, tally_error *error)
{
    struct live *live = job->state;
    struct rusage first_usage = {0};
    size_t pass = 0;
    do {
        if (live_run_pass(live, pass, error))
            return -1;
        if (!pass)
            first_usage = job->command.usage;
    } while (++pass < measurement_pass_count(live->measurement) && !signals_interruption());
    /* The clocks are counted in the first pass, so its resource use is the run's. */
    job->command.usage = first_usage;
    if (job_keep_run(job))
        keep_run(live);
    return 0;
}

static void close_live(struct job *job)
{
    struct live *live = job->state;
    live_close_witness(live);
    measurement_close(live->measurement);
    if (live->counting.backend)
        live->counting.backend->operations->destroy(live->counting.backend);
}

const struct engine live_engine = {prepare, run_once, close_live};
