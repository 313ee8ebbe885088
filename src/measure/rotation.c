/*
 * The kernel rotates groups on a fixed beat, so work that keeps step with it shows each group the
 * same phase every time. Turns of random length in random order cannot be kept step with.
 */
#include "base/clock.h"
#include "measure/state.h"

/* Short turns give a short run enough readings; longer ones disturb a long run less. */
#define SHORTEST_MEAN_TURN (2 * NANOSECONDS_PER_MILLISECOND)
#define LONGEST_MEAN_TURN (10 * NANOSECONDS_PER_MILLISECOND)
#define LONGEST_COSTLY_TURN (100 * NANOSECONDS_PER_MILLISECOND)

enum {
    TURNS_BEFORE_LENGTHENING = 500,
    TURN_TO_COST_RATIO = 20
};

static uint64_t random_below(struct measurement *measurement, uint64_t limit)
{
    measurement->seed++;
    uint64_t mixed = measurement->seed * UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return (mixed ^ mixed >> 31) % limit;
}

static void shuffle(struct measurement *measurement, struct rotation *rotation)
{
    size_t *turns = rotation->turns.items;
    for (size_t left = rotation->turns.count; left > 1; left--) {
        size_t chosen = random_below(measurement, left);
        size_t turn = turns[chosen];
        turns[chosen] = turns[left - 1];
        turns[left - 1] = turn;
    }
    rotation->position = 0;
}

void rotation_begin(struct measurement *measurement)
{
    measurement->seed = clock_nanoseconds();
    measurement->turn_cost = 0;
    /* A run too short for a second turn counts the events that were asked for first. */
    VECTOR_EACH (rotation, &measurement->rotations) {
        for (size_t turn = 0; turn < rotation->turns.count; turn++)
            rotation->turns.items[turn] = turn;
        rotation->position = 0;
    }
}

bool rotation_includes(const struct measurement *measurement, const struct live_slice *live)
{
    VECTOR_EACH (rotation, &measurement->rotations)
        if (live->rotated && rotation->core == live->slice->core)
            return rotation->turns.items[rotation->position] == live->turn;
    return true;
}

static uint64_t at_most(uint64_t time, uint64_t limit)
{
    return limit && limit < time ? limit : time;
}

void rotation_schedule(struct measurement *measurement)
{
    uint64_t now = clock_nanoseconds();
    uint64_t mean =
        at_most((now - measurement->started_at) / TURNS_BEFORE_LENGTHENING, LONGEST_MEAN_TURN);
    uint64_t affordable = at_most(measurement->turn_cost * TURN_TO_COST_RATIO, LONGEST_COSTLY_TURN);
    if (mean < SHORTEST_MEAN_TURN)
        mean = SHORTEST_MEAN_TURN;
    if (mean < measurement->request.shortest_turn)
        mean = measurement->request.shortest_turn;
    if (mean < affordable)
        mean = affordable;
    uint64_t length = at_most(mean / 2 + random_below(measurement, mean),
                              measurement->request.backend->longest_sleep);
    measurement->turn_due = measurement->rotations.count ? now + length : UINT64_MAX;
}

static int change_turns(struct measurement *measurement, tally_error *error)
{
    VECTOR_EACH (live, &measurement->slices) {
        live->had_turn = live->rotated && live->running;
        if (live->had_turn && !rotation_includes(measurement, live) &&
            live_slice_stop(measurement, live, error))
            return -1;
    }
    VECTOR_EACH (live, &measurement->slices)
        if (live->rotated && !live->running && rotation_includes(measurement, live) &&
            live_slice_start(measurement, live, false, error))
            return -1;
    VECTOR_EACH (live, &measurement->slices)
        if (live->had_turn && live_slice_read(measurement, live, error))
            return -1;
    return 0;
}

int rotation_advance(struct measurement *measurement, tally_error *error)
{
    uint64_t began = clock_nanoseconds();
    VECTOR_EACH (rotation, &measurement->rotations)
        if (++rotation->position == rotation->turns.count)
            shuffle(measurement, rotation);
    if (change_turns(measurement, error))
        return -1;
    /* It rises slowly, so that one preemption does not lengthen the turns. */
    uint64_t cost = clock_nanoseconds() - began;
    uint64_t usual = measurement->turn_cost + SHORTEST_MEAN_TURN / TURN_TO_COST_RATIO;
    measurement->turn_cost = (measurement->turn_cost * 7 + at_most(cost, 2 * usual)) / 8;
    rotation_schedule(measurement);
    return 0;
}
