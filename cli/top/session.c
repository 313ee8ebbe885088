#include "top/session.h"

#include "base/clock.h"
#include "run/descriptors.h"
#include "run/idle.h"
#include "run/machine.h"

/* Enough for each slice of a large group to be seen, and few enough to cost little. */
enum {
    TURNS_IN_AN_INTERVAL = 40
};

static int choose_cpus(struct session *session, tally_error *error)
{
    const struct subject *subject = session->subject;
    host_refresh(subject->machine->host);
    VECTOR_EACH (cpu, host_online_cpus(subject->machine->host))
        if (!subject->cpus.count || id_list_has(&subject->cpus, *cpu))
            VECTOR_PUSH(&session->arena, &session->request.cpus, *cpu);
    if (!session->request.cpus.count)
        return FAIL(error, ENODEV, "none of the chosen CPUs is online");
    return 0;
}

static void begin_rows(struct session *session)
{
    const string_list no_cgroups = {0};
    struct result *result = &session->result;
    session->selection = idle_selection(measurement_selection(session->measurement),
                                        &session->arena, session->request.names.metrics.count);
    columns_describe(measurement_columns(session->measurement), &session->selection, result);
    session->busy_column = result_add_event(
        result,
        (struct result_event){.name = "busy-time", .unit = "s", .privilege = PRIVILEGE_IGNORED});
    for (int fold = 0; fold < FOLD_COUNT; fold++)
        rows_begin(&session->rows[fold], result, session->measurement, &session->request,
                   (struct breakdown){fold == FOLD_CPU, fold == FOLD_CORE, fold == FOLD_SOCKET},
                   &no_cgroups);
}

static int start_counting(struct session *session, const struct group *group, tally_error *error)
{
    struct machine *machine = session->subject->machine;
    if (choose_cpus(session, error) || descriptors_reserve(0, error))
        return -1;
    session->backend =
        run_open_backend(session->subject->backend, machine, &session->request.cpus, error);
    if (!session->backend)
        return -1;
    session->request.machine = machine;
    session->request.shortest_turn = session->subject->interval / TURNS_IN_AN_INTERVAL;
    session->request.backend = session->backend;
    session->request.names = group->request;
    session->measurement = measurement_prepare(&session->request, &session->arena, error);
    if (!session->measurement ||
        descriptors_reserve(measurement_descriptor_count(session->measurement, 0), error) ||
        measurement_open(session->measurement, NULL, error))
        return -1;
    begin_rows(session);
    load_sample(&session->load);
    return measurement_start(session->measurement, error);
}

int session_open(struct session *session, const struct subject *subject, const struct group *group,
                 tally_error *error)
{
    *session = (struct session){.subject = subject, .result.arena = &session->arena};
    if (start_counting(session, group, error) == 0)
        return 0;
    session_close(session);
    return -1;
}

void session_close(struct session *session)
{
    if (session->measurement)
        measurement_close(session->measurement);
    if (session->backend)
        session->backend->operations->destroy(session->backend);
    load_close(&session->load);
    arena_free(&session->arena);
    *session = (struct session){0};
}

int session_read(struct session *session, tally_error *error)
{
    if (measurement_read(session->measurement, error))
        return -1;
    session->read_at = clock_nanoseconds() - session->subject->began_at;
    load_sample(&session->load);
    return 0;
}

struct value session_busy(const struct session *session, enum fold fold, size_t row)
{
    const index_list *places = &session->rows[fold].sources.items[row].places;
    struct cpu_ticks ticks = {0};
    VECTOR_EACH (place, places) {
        if (!load_add_ticks(&session->load, measurement_place(session->measurement, *place).cpu,
                            &ticks))
            return value_unavailable(TALLY_CAUSE_NOT_COUNTED, "/proc/stat does not list the CPU");
    }
    if (!ticks.all)
        return value_unavailable(TALLY_CAUSE_UNDEFINED, "the interval held no clock tick");
    return value_number(100 * (double)ticks.busy / (double)ticks.all, TALLY_COUNTED);
}

const row_list *session_rows(struct session *session, enum fold fold)
{
    const row_list *rows = rows_of_interval(&session->rows[fold]);
    for (size_t i = 0; i < rows->count; i++) {
        struct result_row *row = rows->items[i];
        struct value *busy = &row->counts[session->busy_column];
        size_t cpus = session->rows[fold].sources.items[i].places.count;
        row->key = key_with(row->key, BY_TIME, (int64_t)session->read_at);
        *busy = session_busy(session, fold, i);
        value_scale(busy, row->seconds * (double)cpus / 100);
        result_evaluate_row(&session->result, row);
    }
    return rows;
}

enum dimension fold_dimension(enum fold fold)
{
    return fold == FOLD_CPU ? BY_CPU : fold == FOLD_CORE ? BY_CORE : BY_SOCKET;
}
