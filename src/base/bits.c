#include "base/bits.h"

static bool parse_range(struct text range, uint64_t *low, uint64_t *high)
{
    struct text first;
    if (!text_split(&range, '-', &first) || !text_to_unsigned(first, low))
        return false;
    *high = *low;
    return (!range.start || text_to_unsigned(range, high)) && *low <= *high;
}

bool bits_parse(struct text ranges, uint64_t *bits)
{
    uint64_t low, high;
    *bits = 0;
    for (struct text range; text_split(&ranges, ',', &range);) {
        if (!parse_range(range, &low, &high) || high > 63)
            return false;
        *bits |= UINT64_MAX >> (63 - high) & UINT64_MAX << low;
    }
    return *bits != 0;
}

void bits_format(uint64_t bits, struct buffer *buffer)
{
    for (const char *comma = ""; bits; comma = ",") {
        int low = __builtin_ctzll(bits);
        uint64_t above = bits & (bits + (UINT64_C(1) << low));
        int high = 63 - __builtin_clzll(bits ^ above);
        buffer_format(buffer, "%s%d", comma, low);
        if (high > low)
            buffer_format(buffer, "-%d", high);
        bits = above;
    }
}

bool ranges_hold(struct text ranges, uint64_t number)
{
    uint64_t low, high;
    for (struct text range; text_split(&ranges, ',', &range);)
        if (parse_range(range, &low, &high) && low <= number && number <= high)
            return true;
    return false;
}

/* The lowest run of set bits. */
static uint64_t first_run(uint64_t bits)
{
    return bits & ~(bits + (bits & -bits));
}

uint64_t bits_get(uint64_t word, uint64_t bits)
{
    if (!bits)
        return 0;
    uint64_t run = first_run(bits);
    uint64_t low = (word & run) >> __builtin_ctzll(run);
    return run == bits ? low : low | bits_get(word, bits ^ run) << __builtin_popcountll(run);
}

uint64_t bits_spread(uint64_t value, uint64_t bits)
{
    uint64_t run = first_run(bits);
    uint64_t low = value << __builtin_ctzll(run) & run;
    return run == bits ? low : low | bits_spread(value >> __builtin_popcountll(run), bits ^ run);
}
