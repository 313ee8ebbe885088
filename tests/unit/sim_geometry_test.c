#include "engines/sim/geometry.h"
#include "support/testing.h"

TEST(spellings_of_one_shape_give_one_text)
{
    struct arena arena = {0};
    const char *const spellings[] = {"l1d=48K:12", "L1D = 48 kib : 12, ll=8MB",
                                     "l1d=49152:12,line=64"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        struct sim_geometry geometry;
        assert_int_equal(geometry_parse(spellings[i], &geometry, NULL), 0);
        assert_int_equal(geometry.caches[SIM_L1D].sets, 64);
        assert_string_equal(geometry_text(&arena, &geometry),
                            "l1i=32K:8,l1d=48K:12,ll=8M:16,line=64");
    }
    arena_free(&arena);
}

TEST(shapes_that_the_model_cannot_hold_are_refused)
{
    const char *const cases[][2] = {
        {"l2=1M", "cannot read"},      {"l1d", "cannot read"},      {"ll=2048M", "1024M"},
        {"l1d=32K:0", "ways"},         {"ll=8M:512", "ways"},       {"l1d=48K", "power of two"},
        {"l1d=512:8", "power of two"}, {"l1i=2M", "1024K at most"}, {"line=16", "32, 64 or 128"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sim_geometry geometry;
        tally_error error;
        assert_int_equal(geometry_parse(cases[i][0], &geometry, &error), -1);
        assert_contains(error.message, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_of_one_shape_give_one_text),
        cmocka_unit_test(shapes_that_the_model_cannot_hold_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
