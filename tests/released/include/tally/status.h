/* What every part of Tally's API shares: errors, and how far a number can be trusted. */
#ifndef TALLY_STATUS_H
#define TALLY_STATUS_H

#define TALLY_API __attribute__((visibility("default")))

/* Filled by a call that fails. Every call accepts NULL in its place. */
typedef struct tally_error {
    int code;          /* an errno value */
    char message[508]; /* the cause and the fix, on one line */
} tally_error;

/* From strongest to weakest. */
typedef enum tally_status {
    TALLY_COUNTED,
    TALLY_ESTIMATED, /* counted for part of the time, and scaled */
    TALLY_SIMULATED,
    TALLY_UNAVAILABLE
} tally_status;

/* Why a value is unavailable. */
typedef enum tally_cause {
    TALLY_CAUSE_NONE,
    TALLY_CAUSE_UNSUPPORTED, /* the CPU or the kernel has no such counter */
    TALLY_CAUSE_DENIED,      /* it exists, but this user may not count it */
    TALLY_CAUSE_NOT_COUNTED, /* it opened, but never ran */
    TALLY_CAUSE_UNDEFINED    /* a formula has no value, as with a zero divisor */
} tally_cause;

#endif
