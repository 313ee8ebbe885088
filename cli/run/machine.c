#include "run/machine.h"

#include "direct/guard.h"

struct machine *run_host_machine(tally_error *error)
{
    static struct machine *machine;
    if (!machine)
        machine = machine_open(NULL, error);
    return machine;
}

struct backend *run_open_backend(const char *name, struct machine *machine, const id_list *cpus,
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
