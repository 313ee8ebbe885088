#include "base/statistics.h"

#include "base/error.h"

#include <stddef.h>
#include <string.h>

void statistics_add(struct statistics *statistics, double sample)
{
    if (!statistics->count || sample < statistics->minimum)
        statistics->minimum = sample;
    if (!statistics->count || sample > statistics->maximum)
        statistics->maximum = sample;
    double step = sample - statistics->mean;
    statistics->mean += step / (double)++statistics->count;
    statistics->squared_deviations += step * (sample - statistics->mean);
}

double statistics_variance(const struct statistics *statistics)
{
    return statistics->count < 2
               ? 0
               : statistics->squared_deviations / (double)(statistics->count - 1);
}

double student_t_95(double degrees_of_freedom)
{
    /* Fractions round down, which widens the interval. */
    static const double few[] = {12.7062, 12.7062, 4.3027, 3.1824, 2.7764};
    size_t table_size = COUNT_OF(few);
    if (degrees_of_freedom < (double)table_size)
        return few[degrees_of_freedom > 0 ? (size_t)degrees_of_freedom : 0];
    /* The Cornish-Fisher series (Abramowitz and Stegun 26.7.5) at the normal 97.5% point. */
    double x = 1 / degrees_of_freedom;
    return 1.959964 + x * (2.372272 + x * (2.822499 + x * (2.555850 + x * 1.589534)));
}

double square_root(double number)
{
    if (!(number > 0))
        return 0;
    /* Halving the exponent comes within 7%, and each of Newton's steps squares the error. */
    uint64_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    bits = (bits >> 1) + (UINT64_C(1023) << 51);
    double root = 0;
    memcpy(&root, &bits, sizeof root);
    for (int step = 0; step < 5; step++)
        root = (root + number / root) / 2;
    return root;
}
