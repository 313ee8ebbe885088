/* One group being counted on the chosen CPUs. */
#ifndef TOP_SESSION_H
#define TOP_SESSION_H

#include "engines/live/rows.h"
#include "top/load.h"

enum fold {
    FOLD_CPU,
    FOLD_CORE,
    FOLD_SOCKET,
    FOLD_COUNT
};

struct group {
    const char *name, *description;
    struct selection_request request;
};

typedef VECTOR(struct group) group_list;

/* What stays the same from group to group. */
struct subject {
    struct machine *machine;
    const char *backend;
    id_list cpus;                /* of -C; empty for all */
    uint64_t began_at, interval; /* nanoseconds */
};

struct session {
    struct arena arena;
    const struct subject *subject;
    struct backend *backend;
    struct selection selection;
    struct measurement_request request;
    struct measurement *measurement;
    struct result result;
    struct rows rows[FOLD_COUNT];
    struct load load;
    size_t busy_column; /* the result's last event */
    uint64_t read_at;   /* from the subject's beginning; 0 before the first interval */
};

/* Counts on those of the CPUs that are online. Closes the session if it fails. */
int session_open(struct session *session, const struct subject *subject, const struct group *group,
                 tally_error *error);
void session_close(struct session *session);

/* Ends an interval. */
int session_read(struct session *session, tally_error *error);
/* The last interval's rows, with their metrics: the total, then one for each CPU, core or socket.
 */
const row_list *session_rows(struct session *session, enum fold fold);
/* The share of that interval in which the CPUs of such a row were busy, in percent. */
struct value session_busy(const struct session *session, enum fold fold, size_t row);

enum dimension fold_dimension(enum fold fold);

#endif
