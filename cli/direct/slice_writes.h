/* What the listings share: a plan's slices, as settings and as writes of whole registers. */
#ifndef DIRECT_SLICE_WRITES_H
#define DIRECT_SLICE_WRITES_H

#include "backend/msr/setting.h"

/* Bits that the plan does not use are written as 0. */
typedef VECTOR(struct register_write) step_list;

struct slice_writes {
    const struct slice *slice;
    setting_list settings;
    step_list start, stop;
};

typedef VECTOR(struct slice_writes) slice_writes_list;

/* Fails if an event that was asked for has no counter. `left_out` gets any others' names. */
int slice_writes_make(slice_writes_list *slices, string_list *left_out, struct arena *arena,
                      struct machine *machine, const struct selection *selection,
                      const struct plan *plan, tally_error *error);

#endif
