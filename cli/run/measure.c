#include "run/measure.h"

#include "backend/perf/syscall.h"
#include "base/clock.h"
#include "direct/guard.h"
#include "run/descriptors.h"
#include "run/idle.h"
#include "run/session.h"
#include "run/signals.h"
#include "support/program.h"

#include <inttypes.h>

struct backend *measure_open_backend(const char *name, struct machine *machine, const id_list *cpus,
                                     tally_error *error)
{
    if (!name || text_is(text_of(name), "perf"))
        return perf_backend_open(machine, error);
    if (!text_is(text_of(name), "msr")) {
        error_format(error, EINVAL, "there is no back end '%s'; choose perf or msr", name);
        return NULL;
    }
    direct_prepare();
    return msr_backend_open(machine, cpus, error);
}

/* Results point into the machine's catalog, so it stays open. */
struct machine *measure_host_machine(tally_error *error)
{
    static struct machine *machine;
    if (!machine)
        machine = machine_open(NULL, error);
    return machine;
}

static int choose_scope(struct session *session, tally_error *error)
{
    const struct measure_request *request = session->request;
    struct scope *scope = &session->scope;
    if (request->backend && text_is(text_of(request->backend), "msr")) {
        if (scope_has_tasks(scope) || scope->cgroups.count)
            return FAIL(error, EINVAL, "the msr back end counts whole CPUs; use -a, -C or --pin");
        if (!scope->all_cpus && !scope->cpus.count)
            scope->cpus = request->launch.pin;
        scope->all_cpus = !scope->cpus.count;
        result_note(session->result, "the msr back end counts everything that runs on its CPUs");
    }
    if (scope_resolve(scope, session->result->arena, session->counting.machine->host, error))
        return -1;
    const struct breakdown *breakdown = &request->breakdown;
    if ((breakdown->by_cpu || breakdown->by_core || breakdown->by_socket) && !scope->cpus.count)
        return FAIL(error, EINVAL, "-A, --per-core and --per-socket need -a, -C or -G");
    return 0;
}

/* Sums take an any-thread count once a core; some formulas need to know for how many threads. */
static void note_sharers(struct session *session)
{
    struct arena *arena = session->result->arena;
    bool has_any_thread = false;
    VECTOR_EACH (event, &session->selection.events)
        has_any_thread |= event->parts.count && event->parts.items->sharing == SHARED_BY_CORE;
    if (!has_any_thread)
        return;
    id_list cores = {0};
    VECTOR_EACH (cpu, &session->scope.cpus)
        id_list_add(&cores, arena, host_cpu_place(session->counting.machine->host, *cpu).core);
    if (cores.count < session->scope.cpus.count)
        VECTOR_PUSH(arena, &session->selection.constants,
                    (struct metric_constant){METRIC_SHARERS, (double)session->scope.cpus.count /
                                                                 (double)cores.count});
}

static int choose_events(struct session *session, tally_error *error)
{
    const struct measure_request *request = session->request;
    struct arena *arena = session->result->arena;
    struct selection_request wanted = {
        .events = request->events, .metrics = request->metrics, .default_if_empty = true};
    if (selection_make(&session->selection, arena, session->counting.machine, &wanted, error) ||
        events_limit_privilege(&session->selection.events, arena, request->privilege, error))
        return -1;
    note_sharers(session);
    if (scope_includes_idle_time(&session->scope))
        idle_refuse_metrics(&session->selection.metrics, wanted.metrics.count > 0);
    session->wants_core_counters = selection_uses_core_pmu(&session->selection);
    if (request->leave_shared)
        session_leave_shared_events(session);
    if (session_counts_command(session) && !request->delay_milliseconds)
        switches_find(&session->switches, arena, &session->selection);
    return 0;
}

static int check_passes(const struct session *session, tally_error *error)
{
    size_t passes = measurement_pass_count(session->measurement);
    if (passes > 1 && (!session->launch.command.count || session->request->interval_milliseconds))
        return FAIL(error, EINVAL,
                    "these events need %zu runs under --exact, which takes a command and no -I; "
                    "count fewer, or allow estimates",
                    passes);
    return 0;
}

static int prepare(struct session *session, tally_error *error)
{
    const struct measure_request *request = session->request;
    struct result *result = session->result;
    struct measurement_request *counting = &session->counting;
    counting->machine = request->machine ? request->machine : measure_host_machine(error);
    if (!counting->machine || descriptors_reserve(0, error) || choose_scope(session, error))
        return -1;
    counting->cpus = session->scope.cpus;
    counting->cgroups = session->scope.cgroup_descriptors;
    counting->selection = &session->selection;
    counting->exact = request->exact;
    /* The msr back end comes first, since it adds to what the machine can count. */
    counting->backend =
        measure_open_backend(request->backend, counting->machine, &counting->cpus, error);
    if (!counting->backend || choose_events(session, error) ||
        descriptors_reserve(session->selection.events.count, error))
        return -1;
    session->measurement = measurement_prepare(counting, result->arena, error);
    if (!session->measurement)
        return -1;
    switches_keep_denied(&session->switches, &session->selection);
    result->command = request->launch.command;
    result->subject = scope_describe(&session->scope, result->arena, &result->command);
    rows_begin(&session->rows, result, session->measurement, counting, request->breakdown,
               &session->scope.cgroups);
    for (size_t event = 0; event < session->selection.events.count; event++)
        if (session_left_event(session, event))
            result->events.items[event].sharing = SHARED_BY_SOCKET;
    return check_passes(session, error);
}

void measure_add_usage(struct result *result, const struct launch *launch, uint64_t run)
{
    result->user_seconds +=
        (seconds_in(launch->usage.ru_utime) - result->user_seconds) / (double)run;
    result->system_seconds +=
        (seconds_in(launch->usage.ru_stime) - result->system_seconds) / (double)run;
    if (!launch->usage.ru_maxrss)
        return;
    double peak = (double)result->peak_memory_bytes;
    if (!result->peak_memory_bytes)
        run = 1;
    result->peak_memory_bytes =
        (uint64_t)(peak + ((double)launch->usage.ru_maxrss * 1024 - peak) / (double)run);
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

static void keep_run(struct session *session, const struct launch *first_pass)
{
    struct result_key key = {0};
    if (session->request->runs > 1)
        key = key_of(BY_RUN, (int64_t)session->run);
    struct result_row *row = rows_keep_run(&session->rows, key);
    witness_judge(session->witness, &session->command, &session->rows, &session->selection, row);
    VECTOR_EACH (event, &session->switches.events)
        row->counts[*event] = session->switch_count;
    if (!session_counts_command(session))
        return;
    measure_add_usage(session->result, first_pass, session->run);
    keep_cpu_times(row, &session->selection.events, &first_pass->usage);
    if (key.dimensions)
        row->run_peak_bytes = (uint64_t)first_pass->usage.ru_maxrss * 1024;
}

static void keep_status(struct session *session, size_t pass)
{
    struct result *result = session->result;
    int status = session->command.status;
    if ((session->run > 1 || pass) && status != result->exit_status)
        result_note(result, "the command did not end in the same way every time");
    if (!result->exit_status || session->command.signal)
        result->exit_status = status;
}

static bool was_cut_short(const struct session *session)
{
    return session->command.signal || signals_interruption();
}

static int run_once(struct session *session, tally_error *error)
{
    struct launch first_pass = {0};
    for (size_t pass = 0; pass < measurement_pass_count(session->measurement); pass++) {
        if (session_run_pass(session, pass, error))
            return -1;
        keep_status(session, pass);
        if (!pass)
            first_pass = session->command;
        if (signals_interruption())
            break;
    }
    if (session->run > 1 && was_cut_short(session))
        result_note(session->result, "run %" PRIu64 " was cut short, and is left out",
                    session->run);
    else
        keep_run(session, &first_pass);
    return 0;
}

static int run_all(struct session *session, tally_error *error)
{
    const struct measure_request *request = session->request;
    struct result *result = session->result;
    struct repeated_input input = {0};
    if (!session->launch.input &&
        (request->runs > 1 || measurement_pass_count(session->measurement) > 1))
        session->launch.input = &input;
    int failed = 0;
    do {
        session->run++;
        failed = run_once(session, error);
    } while (!failed && session->run < request->runs && !was_cut_short(session));
    input_close(&input);
    session->launch.input = request->launch.input;
    if (failed)
        return -1;
    if (request->runs > 1)
        result_average_runs(result);
    if (request->runs > 1 && signals_interruption() && !result->exit_status)
        result->exit_status = EXIT_SIGNAL_BASE + signals_interruption();
    result->has_exit_status = request->launch.command.count;
    const char *advice = session_advice(session);
    if (advice)
        result_note(result, "%s", advice);
    return 0;
}

int measure(const struct measure_request *request, struct result *result, tally_error *error)
{
    tally_error failure = {0};
    struct session session = {.request = request,
                              .result = result,
                              .scope = request->scope,
                              .launch = request->launch,
                              .witness = -1};
    int failed = prepare(&session, &failure) || run_all(&session, &failure);
    session_close_witness(&session);
    measurement_close(session.measurement);
    if (session.counting.backend)
        session.counting.backend->operations->destroy(session.counting.backend);
    scope_close(&session.scope);
    if (!failed)
        return 0;
    result->exit_status = session.command.never_ran ? session.command.status : EXIT_TALLY;
    return FAIL(error, failure.code, "%s", failure.message);
}
