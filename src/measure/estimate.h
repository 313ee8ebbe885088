/* Scales up a count from part of the time, and says how far off it may be. */
#ifndef MEASURE_ESTIMATE_H
#define MEASURE_ESTIMATE_H

#include "backend/backend.h"

enum {
    ESTIMATE_FEWEST_READINGS = 10
};

/* A stretch of time on a counter, and what was counted in it. */
struct stretch {
    double count, time;
};

/* Sums from which the squared excess over any rate follows. */
struct squares {
    double counts, times, products;
};

/* How the rate varied between stretches, in constant memory. A zeroed struct holds none. */
struct estimator {
    uint64_t readings;
    struct stretch sum;
    struct squares squares, step_squares; /* of the stretches, and of each less the one before */
    struct stretch last;
    struct stretch peak, trough; /* the stretches furthest above and below the mean rate */
};

/* Amounts below and above an estimate. */
struct margins {
    double below, above;
};

/* count * enabled / running, without overflow. `running` is above 0. */
uint64_t estimate_scale(uint64_t count, uint64_t enabled, uint64_t running);

/* Counted if its counter ran all the time, estimated if for a part, and unavailable if never. */
struct value reading_value(struct reading reading);
/*
 * Times taken from different counters never quite agree, since those are started and read one
 * after another. True if `part` falls short of `whole` by no more than that explains.
 */
bool times_agree(uint64_t part, uint64_t whole);

void estimator_add(struct estimator *estimator, struct stretch stretch);
void estimator_merge(struct estimator *estimator, const struct estimator *other);

/*
 * A burst can pass wholly while an event is off its counter. Widens `unseen` to allow for one like
 * the largest that `neighbour`, counted at other times, did see. `opposite` is for two events of
 * which one counts user mode and the other the kernel.
 */
void estimator_allow_for(const struct estimator *estimator, const struct estimator *neighbour,
                         bool opposite, struct margins *unseen);

/* The margins of a 95% interval. False if there are too few readings to tell. */
bool estimator_margins(const struct estimator *estimator, uint64_t enabled, uint64_t running,
                       struct margins unseen, struct margins *margins);

#endif
