/* The ratio estimator of survey sampling, with stretches of time as the units. */
#include "measure/estimate.h"

#include "base/statistics.h"

uint64_t estimate_scale(uint64_t count, uint64_t enabled, uint64_t running)
{
    long double scaled = (long double)count * enabled / running + 0.5L;
    return scaled < 0x1p64L ? (uint64_t)scaled : UINT64_MAX;
}

struct value reading_value(struct reading reading)
{
    if (reading.running >= reading.enabled)
        return value_integer(reading.count, TALLY_COUNTED);
    if (!reading.running)
        return value_unavailable(TALLY_CAUSE_NOT_COUNTED,
                                 "other events held the counters all that time; count fewer at "
                                 "once, or for longer");
    struct value value = value_integer(
        estimate_scale(reading.count, reading.enabled, reading.running), TALLY_ESTIMATED);
    value.coverage = (double)reading.running / (double)reading.enabled;
    return value;
}

bool times_agree(uint64_t part, uint64_t whole)
{
    enum {
        SKEW_NANOSECONDS = 50000,
        SKEW_DIVISOR = 1000
    };
    return part + SKEW_NANOSECONDS + whole / SKEW_DIVISOR >= whole;
}

static double rate_of(const struct estimator *estimator)
{
    return estimator->sum.time > 0 ? estimator->sum.count / estimator->sum.time : 0;
}

static double excess_of(const struct estimator *estimator, struct stretch stretch)
{
    return stretch.count - rate_of(estimator) * stretch.time;
}

static struct squares squares_of(double count, double time)
{
    return (struct squares){count * count, time * time, count * time};
}

static void add_squares(struct squares *sum, struct squares term)
{
    sum->counts += term.counts;
    sum->times += term.times;
    sum->products += term.products;
}

static double squared_excess(struct squares squares, double rate)
{
    return larger_of(0, squares.counts - 2 * rate * squares.products + rate * rate * squares.times);
}

void estimator_merge(struct estimator *estimator, const struct estimator *other)
{
    estimator->readings += other->readings;
    estimator->sum.count += other->sum.count;
    estimator->sum.time += other->sum.time;
    add_squares(&estimator->squares, other->squares);
    add_squares(&estimator->step_squares, other->step_squares);
    if (excess_of(estimator, other->peak) >= excess_of(estimator, estimator->peak))
        estimator->peak = other->peak;
    if (excess_of(estimator, other->trough) <= excess_of(estimator, estimator->trough))
        estimator->trough = other->trough;
}

void estimator_add(struct estimator *estimator, struct stretch stretch)
{
    if (!estimator->readings)
        estimator->peak = estimator->trough = estimator->last = stretch;
    struct estimator one = {.readings = 1,
                            .sum = stretch,
                            .squares = squares_of(stretch.count, stretch.time),
                            .step_squares = squares_of(stretch.count - estimator->last.count,
                                                       stretch.time - estimator->last.time),
                            .peak = stretch,
                            .trough = stretch};
    estimator_merge(estimator, &one);
    estimator->last = stretch;
}

/*
 * The unseen burst is taken to be no larger than the neighbour's, neither as a count nor against
 * the event's own usual rate. So a rare event's bursts leave a common event's interval alone. But
 * when the work has moved to the event's own mode, its usual rate sets no limit.
 */
static double like_burst(const struct estimator *estimator, const struct estimator *neighbour,
                         struct stretch burst, bool changed_mode)
{
    double other_time = neighbour->sum.time - burst.time;
    double usual_rate = other_time > 0 ? (neighbour->sum.count - burst.count) / other_time : 0;
    double excess = burst.count - usual_rate * burst.time;
    double size = larger_of(excess, -excess);
    return usual_rate > 0 && !changed_mode ? size * smaller_of(1, rate_of(estimator) / usual_rate)
                                           : size;
}

void estimator_allow_for(const struct estimator *estimator, const struct estimator *neighbour,
                         bool opposite, struct margins *unseen)
{
    if (neighbour->readings < 2)
        return;
    struct stretch rise = opposite ? neighbour->trough : neighbour->peak;
    struct stretch fall = opposite ? neighbour->peak : neighbour->trough;
    unseen->above = larger_of(unseen->above, like_burst(estimator, neighbour, rise, opposite));
    unseen->below = larger_of(unseen->below, like_burst(estimator, neighbour, fall, false));
}

/* A neighbour may have seen only a part of its burst. */
static double with_unseen(double margin, double unseen, double scale)
{
    double allowance = unseen * larger_of(scale, 2);
    return square_root(margin * margin + allowance * allowance);
}

bool estimator_margins(const struct estimator *estimator, uint64_t enabled, uint64_t running,
                       struct margins unseen, struct margins *margins)
{
    if (estimator->readings < ESTIMATE_FEWEST_READINGS)
        return false;
    double readings = (double)estimator->readings;
    double rate = rate_of(estimator);
    /* Turns are spread evenly over the run, so a slow drift costs little: only steps matter. */
    double steps = squared_excess(estimator->step_squares, rate) / 2;
    double scale = (double)enabled / (double)running;
    double unwatched = enabled > running ? (double)(enabled - running) : 0;
    /*
     * Each round gives a slice one turn. Where work swings within a round, what a turn sees too
     * much of is just what the rest of the round lacks, and that can double the variance.
     */
    unwatched = smaller_of(2 * unwatched, (double)enabled);
    double variance = steps / estimator->sum.time * readings / (readings - 1) * unwatched * scale;

    /* When a few stretches carry all the variation, it is known only as well as from those few. */
    double extreme =
        larger_of(excess_of(estimator, estimator->peak), -excess_of(estimator, estimator->trough));
    double freedom = readings - 1;
    if (extreme > 0)
        freedom =
            smaller_of(freedom, 1 + squared_excess(estimator->squares, rate) / (extreme * extreme));
    double margin = student_t_95(freedom) * square_root(variance);
    *margins = (struct margins){with_unseen(margin, unseen.below, scale),
                                with_unseen(margin, unseen.above, scale)};
    return true;
}
