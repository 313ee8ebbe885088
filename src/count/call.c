#include "count/measurement.h"

static int count_passes(struct measurement *measurement, void (*work)(void *context), void *context,
                        tally_error *error)
{
    int caller = 0;
    struct measurement_pass pass = {.threads = {&caller, 1, 1}};
    for (; pass.number < measurement_pass_count(measurement); pass.number++) {
        if (measurement_open(measurement, &pass, error) || measurement_start(measurement, error))
            return -1;
        work(context);
        if (measurement_stop(measurement, error))
            return -1;
    }
    return 0;
}

int measurement_count_call(struct machine *machine, struct arena *arena,
                           struct selection *selection, void (*work)(void *context), void *context,
                           struct value *values, tally_error *error)
{
    struct measurement_request request = {.machine = machine,
                                          .backend = perf_backend_open(machine, NULL, error),
                                          .selection = selection,
                                          .exact = true};
    if (!request.backend)
        return -1;
    struct measurement *measurement = measurement_prepare(&request, arena, error);
    int failed = measurement ? count_passes(measurement, work, context, error) : -1;
    for (size_t event = 0; !failed && event < selection->events.count; event++)
        values[event] = measurement_value(measurement, event, SPAN_RUN, NULL);
    measurement_close(measurement);
    request.backend->operations->destroy(request.backend);
    return failed;
}
