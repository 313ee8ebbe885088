/* The machine that Tally runs on, and the back end that counts there. */
#ifndef RUN_MACHINE_H
#define RUN_MACHINE_H

#include "backend/backend.h"

/* Opened once, and never closed, because results point into its catalog. */
struct machine *run_host_machine(tally_error *error);
/* The back end that --backend names. Free it with its `destroy` operation. */
struct backend *run_open_backend(const char *name, struct machine *machine, const id_list *cpus,
                                 tally_error *error);

#endif
