#include "engines/sampler/dither.h"
#include "profile/summary.h"
#include "support/testing.h"

#include <math.h>

enum {
    RUNS = 500
};

/* Samples work that spends the first half of each `cycle` in one function. */
static bool margin_holds(const struct pace *asked, double cycle, uint64_t periods, uint64_t seed)
{
    struct dither dither = dither_make(asked, false, 10000, seed);
    double length = (double)(asked->amount * periods);
    uint64_t samples = 0;
    uint64_t inside = 0;
    for (uint64_t i = 1; i <= asked->amount * periods / dither.pace.amount; i++) {
        double at = (double)(i * dither.pace.amount - 1);
        bool keeps = dither_keeps(&dither);
        samples += keeps;
        inside += keeps && at / cycle - floor(at / cycle) < 0.4999999;
    }
    assert_near((double)samples, (double)periods, 7 + 2 * sqrt((double)periods / 8));
    double truth =
        (floor(length / cycle) * cycle / 2 + fmin(fmod(length, cycle), cycle / 2)) / length;
    double margin =
        margin_percent((double)samples, (double)samples) * dither_margin_factor(&dither, samples);
    return 100 * fabs((double)inside / (double)samples - truth) <= margin;
}

static void expect_coverage(struct pace asked, uint64_t periods)
{
    static const double cycles[] = {0.01, 0.1, 0.25, 0.5, 0.6, 0.75, 0.9, 0.97, 1, 1.5, 1.9, 2, 3};
    uint64_t seed = 1;
    unsigned all_held = 0;
    for (size_t i = 0; i < COUNT_OF(cycles); i++) {
        unsigned held = 0;
        for (int run = 0; run < RUNS; run++)
            held += margin_holds(&asked, cycles[i] * (double)asked.amount, periods, seed++);
        assert_in_range(held, 0.92 * RUNS, RUNS); /* 95%, less three standard errors */
        all_held += held;
    }
    assert_true(all_held >= COUNT_OF(cycles) * RUNS * 95 / 100);
}

TEST(the_margin_holds_for_periodic_time)
{
    for (uint64_t periods = 30; periods <= 1000; periods *= 5) {
        expect_coverage((struct pace){"10ms", true, 10000000}, periods);
        expect_coverage((struct pace){"100us", true, 100000}, periods);
    }
}

TEST(the_margin_holds_for_periodic_events)
{
    for (uint64_t periods = 30; periods <= 1000; periods *= 5) {
        expect_coverage((struct pace){"1000", false, 1000}, periods);
        expect_coverage((struct pace){"200000", false, 200000}, periods);
    }
}

TEST(the_period_stays_within_what_the_kernel_allows)
{
    for (uint64_t seed = 0; seed < 200; seed++) {
        assert_in_range(
            dither_make(&(struct pace){"1ms", true, 1000000}, true, 900000, seed).pace.amount,
            900000, 1000000);
        assert_int_equal(
            dither_make(&(struct pace){"10us", true, 10000}, true, 10001, seed).pace.amount, 10000);
        assert_in_range(
            dither_make(&(struct pace){"", false, seed + 8}, false, 0, seed).pace.amount,
            (seed + 8) / 2, seed + 7);
    }
    struct dither each = dither_make(&(struct pace){"1", false, 1}, false, 0, 1);
    for (int i = 0; i < 100; i++)
        assert_true(dither_keeps(&each));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_margin_holds_for_periodic_time),
        cmocka_unit_test(the_margin_holds_for_periodic_events),
        cmocka_unit_test(the_period_stays_within_what_the_kernel_allows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
