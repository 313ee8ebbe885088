/* All of `tally stat` between its options and its output. */
#ifndef RUN_MEASURE_H
#define RUN_MEASURE_H

#include "result/writer.h"
#include "run/launch.h"
#include "run/rows.h"
#include "run/scope.h"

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
    struct result_writer *writer; /* for the intervals */
    bool strict, exact;
    struct machine *machine; /* to share one between calls; NULL opens the host */
};

/*
 * Fills a result that has only its arena set. A command that fails is no failure of this call.
 * When it does fail, result->exit_status is what to exit with: 125, 126 or 127.
 */
int measure(const struct measure_request *request, struct result *result, tally_error *error);

/* The back end that --backend names. Free it with its `destroy` operation. */
struct backend *measure_open_backend(const char *name, struct machine *machine, const id_list *cpus,
                                     tally_error *error);

#endif
