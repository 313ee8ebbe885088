/* What every unit test includes. */
#ifndef SUPPORT_TESTING_H
#define SUPPORT_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Every test takes cmocka's state, and few use it. */
#define TEST(name) static void name(void **state __attribute__((unused)))

#define assert_contains(string, part) check_contains((string), (part), __FILE__, __LINE__)
#define assert_near(number, expected, tolerance)                                                   \
    check_near((number), (expected), (tolerance), __FILE__, __LINE__)

void check_contains(const char *string, const char *part, const char *file, int line);
void check_near(double number, double expected, double tolerance, const char *file, int line);

/* A seeded generator, the same on every machine. */
uint64_t random_next(uint64_t *seed);
uint64_t random_below(uint64_t *seed, uint64_t limit);
/* From 0 up to 1. */
double random_fraction(uint64_t *seed);

#endif
