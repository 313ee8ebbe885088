#include "base/statistics.h"

#include "base/error.h"

#include <stddef.h>

struct statistics statistics_from(uint64_t count, double mean, double deviation, double minimum,
                                  double maximum)
{
    return (struct statistics){.count = count,
                               .mean = mean,
                               .squared_deviations =
                                   count ? deviation * deviation * (double)(count - 1) : 0,
                               .minimum = minimum,
                               .maximum = maximum};
}

void statistics_add(struct statistics *statistics, double sample)
{
    statistics_merge(
        statistics,
        &(struct statistics){.count = 1, .mean = sample, .minimum = sample, .maximum = sample});
}

void statistics_merge(struct statistics *statistics, const struct statistics *other)
{
    if (!other->count)
        return;
    bool replaces = !statistics->count || !statistics_have_range(other);
    if (replaces || other->minimum < statistics->minimum)
        statistics->minimum = other->minimum;
    if (replaces || other->maximum > statistics->maximum)
        statistics->maximum = other->maximum;
    double step = other->mean - statistics->mean;
    double share = (double)other->count / (double)(statistics->count + other->count);
    statistics->squared_deviations +=
        other->squared_deviations + step * step * share * (double)statistics->count;
    statistics->mean += step * share;
    statistics->count += other->count;
}

double statistics_variance(const struct statistics *statistics)
{
    return statistics->count < 2 ? 0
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

double power_of_ten(unsigned exponent)
{
    long double power = 1;
    while (exponent--)
        power *= 10;
    return (double)power;
}
