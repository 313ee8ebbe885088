/* One execution of the command, or one wait, with the counters on. */
#include "backend/perf/syscall.h"
#include "base/clock.h"
#include "run/attach.h"
#include "run/descriptors.h"
#include "run/session.h"
#include "run/signals.h"

#include <unistd.h>

static int open_counters(struct session *session, const struct measurement_pass *pass,
                         tally_error *error)
{
    size_t count = measurement_descriptor_count(session->measurement, pass->threads.count);
    if (descriptors_reserve(count, error))
        return -1;
    return measurement_open(session->measurement, pass, error);
}

struct attachment {
    struct session *session;
    struct measurement_pass *pass;
};

static int open_threads(void *context, const id_list *threads, tally_error *error)
{
    struct attachment *attachment = context;
    attachment->pass->threads = *threads;
    measurement_stop(attachment->session->measurement, NULL);
    return open_counters(attachment->session, attachment->pass, error);
}

static int attach(struct session *session, struct measurement_pass *pass, tally_error *error)
{
    pass->options.inherit = session->scope.processes.count;
    enum attach_outcome outcome =
        attach_to_tasks(&session->scope, session->result->arena, open_threads,
                        &(struct attachment){session, pass}, error);
    if (outcome == ATTACH_MAY_MISS_THREADS) {
        measurement_doubt_threads(session->measurement);
        result_note(session->result, ATTACH_MISS_NOTE);
    }
    return outcome == ATTACH_FAILED ? -1 : 0;
}

void session_close_witness(struct session *session)
{
    if (session->witness >= 0)
        close(session->witness);
    session->witness = -1;
}

static int open_pass(struct session *session, size_t number, tally_error *error)
{
    struct measurement_pass pass = {.number = number};
    if (scope_has_tasks(&session->scope))
        return attach(session, &pass, error);
    if (session_counts_command(session)) {
        session_close_witness(session);
        session->witness = witness_open(session->command.pid, PERF_COUNT_SW_PAGE_FAULTS);
        pass.threads = (id_list){&session->command.pid, 1, 1};
        pass.options = (struct backend_options){
            .inherit = true, .start_on_exec = !session->request->delay_milliseconds};
    }
    return open_counters(session, &pass, error);
}

static void write_interval(struct session *session)
{
    const struct measure_request *request = session->request;
    const row_list *rows = rows_of_interval(&session->rows);
    /* Resource use is known only for the whole run. */
    witness_judge(session->witness, &(struct launch){0}, &session->rows, &session->selection,
                  rows->items[0]);
    if (request->runs > 1)
        VECTOR_EACH (row, rows)
            (*row)->key = key_with((*row)->key, BY_RUN, (int64_t)session->run);
    if (request->take_interval(request->context, session->result, rows, &session->write_error) &&
        !session->write_error.code)
        session->write_error.code = EIO;
}

static int on_interval(void *context, int events, tally_error *error)
{
    (void)events;
    struct session *session = context;
    if (measurement_read(session->measurement, error))
        return LOOP_FAILED;
    write_interval(session);
    if (!session->write_error.code)
        return LOOP_GO_ON;
    /* The command is not to blame, so it runs to its end. */
    return session->loop.command ? LOOP_DROP : LOOP_END;
}

static int begin_counting(void *context, int events, tally_error *error)
{
    (void)events;
    struct session *session = context;
    uint64_t interval = session->request->interval_milliseconds * NANOSECONDS_PER_MILLISECOND;
    if (interval)
        loop_every(&session->loop, interval, on_interval, session);
    session->counting_began = true;
    return measurement_start(session->measurement, error) ? LOOP_FAILED : LOOP_DROP;
}

static int count(struct session *session, size_t number, tally_error *error)
{
    const struct measure_request *request = session->request;
    if (open_pass(session, number, error) ||
        (!session->checked && session_check_countable(session, error)))
        return -1;
    session->checked = true;
    if (request->delay_milliseconds)
        loop_every(&session->loop, request->delay_milliseconds * NANOSECONDS_PER_MILLISECOND,
                   begin_counting, session);
    else if (begin_counting(session, 0, error) == LOOP_FAILED)
        return -1;
    if ((session->loop.command && launch_release(&session->command, error)) ||
        loop_run(&session->loop, error) || measurement_stop(session->measurement, error))
        return -1;
    if (request->interval_milliseconds && session->counting_began && !session->write_error.code)
        write_interval(session);
    return session->write_error.code
               ? FAIL(error, session->write_error.code, "%s", session->write_error.message)
               : 0;
}

int session_run_pass(struct session *session, size_t pass, tally_error *error)
{
    bool has_command = session->launch.command.count;
    if (has_command ? launch_hold(&session->command, &session->launch, error)
                    : signals_catch(error))
        return -1;
    struct arena arena = {0};
    session->loop = (struct loop){.arena = &arena,
                                  .command = has_command ? &session->command : NULL,
                                  .scope = &session->scope,
                                  .measurement = session->measurement};
    session->counting_began = false;
    if (!pass)
        switches_begin(&session->switches, &session->command);
    int failed = count(session, pass, error);
    launch_abandon(&session->command);
    if (!pass)
        session->switch_count = switches_end(&session->switches, &session->command);
    arena_free(&arena);
    return failed;
}
