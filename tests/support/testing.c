#include "support/testing.h"

#include <math.h>
#include <string.h>

void check_contains(const char *string, const char *part, const char *file, int line)
{
    if (string && strstr(string, part))
        return;
    print_error("no \"%s\" in \"%s\"\n", part, string ? string : "(null)");
    _fail(file, line);
}

void check_near(double number, double expected, double tolerance, const char *file, int line)
{
    if (fabs(number - expected) <= tolerance)
        return;
    print_error("%.17g is not within %g of %.17g\n", number, tolerance, expected);
    _fail(file, line);
}

/* SplitMix64. */
uint64_t random_next(uint64_t *seed)
{
    uint64_t bits = *seed += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

uint64_t random_below(uint64_t *seed, uint64_t limit)
{
    return random_next(seed) % limit;
}

double random_fraction(uint64_t *seed)
{
    return (double)(random_next(seed) >> 11) * 0x1p-53;
}
