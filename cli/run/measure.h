/* All of `tally stat` between its options and its output. */
#ifndef RUN_MEASURE_H
#define RUN_MEASURE_H

#include "run/launch.h"
#include "run/rows.h"
#include "run/scope.h"
#include "write/writer.h"

/* To count a command once, set launch.command, and the events or metrics. */
struct measure_request {
    struct launch_options launch; /* its command may be empty if there is a scope */
    string_list events, metrics;  /* the -e and -M lists; with neither, the default summary */
    enum privilege privilege;     /* of events that have no :u or :k */
    struct scope scope;
    struct breakdown breakdown;
    const char *backend; /* "perf", "msr", or NULL for perf */
    uint64_t runs;       /* 0 means 1 */
    uint64_t delay_milliseconds, interval_milliseconds;
    /* Takes each interval's total and breakdowns, not yet evaluated. */
    int (*take_interval)(void *context, struct result *result, const row_list *rows,
                         tally_error *error);
    void *context;
    bool strict, exact;
    bool leave_shared;       /* another rank counts what the whole node has in common */
    struct machine *machine; /* NULL for the host */
};

/*
 * Fills a result that has only its arena set. A command that fails is no failure of this call.
 * When it does fail, result->exit_status is what to exit with: 125, 126 or 127.
 */
int measure(const struct measure_request *request, struct result *result, tally_error *error);

/* The host, opened once for the whole process. */
struct machine *measure_host_machine(tally_error *error);
/* Averages a command's resource use into the result. Runs are numbered from 1. */
void measure_add_usage(struct result *result, const struct launch *launch, uint64_t run);

/* The back end that --backend names. Free it with its `destroy` operation. */
struct backend *measure_open_backend(const char *name, struct machine *machine, const id_list *cpus,
                                     tally_error *error);

#endif
