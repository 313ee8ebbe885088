/* From a config or a register's value back to a name. */
#ifndef EVENT_DECODE_H
#define EVENT_DECODE_H

#include "event/event.h"

struct decoding {
    uint64_t config; /* without the register's enable and privilege bits */
    /* Each encodes to the same value. The first is the best, or raw terms if nothing has a name. */
    string_list names;
    bool named;
    const char *family; /* if nothing has a name: that of an event with the same code, or NULL */
    const char *description; /* of the first name, or "" */
};

/* `extra` is the value of the event's extra register, or 0. Fails on a bit that is in no field. */
int event_decode(struct machine *machine, const struct core_type *core, struct arena *arena,
                 uint64_t value, uint64_t extra, struct decoding *decoding, tally_error *error);

#endif
