/* The intervals of estimates, on made-up work whose true count is known. */
#include "measure/estimate.h"
#include "support/testing.h"

enum {
    TRIALS = 400,
    TICKS = 4000,
    MEAN_TURN = 20,
    SLICES = 2
};

/* What an event counts in one tick. `shift` differs between trials. */
typedef double work(unsigned tick, unsigned shift, uint64_t *seed);

static double noisy(unsigned tick, unsigned shift, uint64_t *seed)
{
    (void)tick, (void)shift;
    return 2000 * random_fraction(seed);
}

static double in_step(unsigned tick, unsigned shift, uint64_t *seed)
{
    (void)seed;
    return (tick + shift) / MEAN_TURN % SLICES ? 1000 : 10;
}

static double drifting(unsigned tick, unsigned shift, uint64_t *seed)
{
    (void)seed;
    return tick < shift ? 1000 : 100;
}

static double one_burst(unsigned tick, unsigned shift, uint64_t *seed)
{
    return (tick - shift < MEAN_TURN / 2 ? 50000 : 100) + 10 * random_fraction(seed);
}

/* Both slices count the same work, in turns of random length and order. */
static bool interval_holds(work *rate, uint64_t *seed, double *width)
{
    struct estimator slices[SLICES] = {0};
    unsigned shift = (unsigned)random_below(seed, TICKS - MEAN_TURN);
    double truth = 0;
    uint64_t first = 0;
    for (unsigned tick = 0, turn = 0; tick < TICKS; turn++) {
        first = turn % SLICES ? first : random_below(seed, SLICES);
        struct stretch stretch = {0};
        uint64_t end = tick + MEAN_TURN / 2 + random_below(seed, MEAN_TURN);
        for (; tick < end && tick < TICKS; tick++) {
            stretch.count += rate(tick, shift, seed);
            stretch.time++;
        }
        truth += stretch.count;
        estimator_add(&slices[(first + turn) % SLICES], stretch);
    }
    struct margins unseen = {0};
    struct margins margins;
    estimator_allow_for(&slices[0], &slices[1], false, &unseen);
    assert_true(
        estimator_margins(&slices[0], TICKS, (uint64_t)slices[0].sum.time, unseen, &margins));
    double estimate = slices[0].sum.count * TICKS / slices[0].sum.time;
    *width += (margins.below + margins.above) / truth / TRIALS;
    return estimate - margins.below <= truth && truth <= estimate + margins.above;
}

static void check_intervals(work *rate, double widest)
{
    uint64_t seed = 1;
    unsigned held = 0;
    double width = 0;
    for (unsigned trial = 0; trial < TRIALS; trial++)
        held += interval_holds(rate, &seed, &width);
    assert_in_range(held, TRIALS * 93 / 100, TRIALS);
    assert_near(width, 0, widest);
}

TEST(holds_for_noise)
{
    check_intervals(noisy, 0.06);
}

TEST(holds_for_work_in_step_with_the_turns)
{
    check_intervals(in_step, 0.25);
}

TEST(holds_across_a_change_of_phase)
{
    check_intervals(drifting, 0.2);
}

TEST(holds_for_one_short_burst)
{
    check_intervals(one_burst, 10);
}

TEST(needs_ten_readings)
{
    struct estimator estimator = {0};
    struct margins margins;
    for (int reading = 1; reading <= 10; reading++) {
        estimator_add(&estimator, (struct stretch){100 + reading, 10});
        assert_int_equal(estimator_margins(&estimator, 200, 100, (struct margins){0}, &margins),
                         reading == 10);
    }
}

TEST(scales_without_overflow)
{
    assert_int_equal(estimate_scale(UINT64_C(1) << 60, UINT64_C(3) << 40, UINT64_C(1) << 40),
                     UINT64_C(3) << 60);
    assert_int_equal(estimate_scale(UINT64_MAX, 2, 1), UINT64_MAX);
    assert_int_equal(estimate_scale(10, 2, 3), 7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(holds_for_noise),
        cmocka_unit_test(holds_for_work_in_step_with_the_turns),
        cmocka_unit_test(holds_across_a_change_of_phase),
        cmocka_unit_test(holds_for_one_short_burst),
        cmocka_unit_test(needs_ten_readings),
        cmocka_unit_test(scales_without_overflow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
