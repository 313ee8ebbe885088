/* What this machine can count, why it cannot count the rest, and whether its counts are right. */
#ifndef DOCTOR_DOCTOR_H
#define DOCTOR_DOCTOR_H

#include "base/value.h"
#include "event/machine.h"
#include "support/output.h"

enum finding_status {
    FINDING_YES,
    FINDING_LIMITED,
    FINDING_NO
};

struct finding {
    const char *name;
    enum finding_status status;
    const char *detail; /* what there is, or else the cause and the fix */
};

/* A kernel with a known count, as it was counted. */
struct verification {
    const char *event, *work;
    uint64_t expected, low, high;
    struct value counted;
};

struct diagnosis {
    struct arena *arena;
    struct machine *machine;
    const char *summary;
    VECTOR(struct finding) findings;
    VECTOR(struct verification) verifications;
    const char *advice; /* or NULL */
};

/* Both decide by real opens, and change nothing. Set `arena` and `machine` first. */
int doctor_examine(struct diagnosis *diagnosis, tally_error *error);
void doctor_verify(struct diagnosis *diagnosis);

/* The reason in an error of tally_open, without the event's name before it. */
static inline const char *reason_in(const tally_error *error)
{
    const char *colon = strstr(error->message, ": ");
    return colon ? colon + 2 : error->message;
}

static inline bool verification_is_wrong(const struct verification *verification)
{
    const struct value *counted = &verification->counted;
    return value_known(counted) &&
           (counted->integer < verification->low || counted->integer > verification->high);
}

void doctor_write(struct output *output, const struct diagnosis *diagnosis);

#endif
