#include "read/place.h"

#include "base/clock.h"

enum {
    TIME_DECIMALS = 9
};

static bool is_numbered(struct text text, const char *prefix, int64_t *number)
{
    uint64_t digits = 0;
    if (!text_take_prefix(&text, prefix) || !text_to_unsigned_in(text, 10, &digits) ||
        digits > INT32_MAX)
        return false;
    *number = (int64_t)digits;
    return true;
}

static struct text last_part(struct text place)
{
    const char *dash = memrchr(place.start, '-', place.length);
    return dash ? (struct text){dash, place.length - (size_t)(dash - place.start)} : place;
}

static struct text first_part(struct text place)
{
    struct text part = place;
    text_split(&place, '-', &part);
    return part;
}

enum place_kind place_kind_of(struct text place)
{
    int64_t number = 0;
    if (!place.length)
        return PLACE_NONE;
    if (is_numbered(place, "CPU", &number))
        return PLACE_CPU;
    if (is_numbered(last_part(place), "-", &number))
        return PLACE_THREAD;
    return is_numbered(first_part(place), "S", &number) || is_numbered(place, "N", &number)
               ? PLACE_OF_CPUS
               : PLACE_NONE;
}

struct result_key place_key(struct result *result, struct text place)
{
    int64_t number = 0;
    int64_t core = 0;
    if (!place.length)
        return (struct result_key){0};
    if (is_numbered(place, "CPU", &number))
        return key_of(BY_CPU, number);
    if (is_numbered(last_part(place), "-", &number))
        return key_of(BY_THREAD, number);
    if (is_numbered(place, "S", &number))
        return key_of(BY_SOCKET, number);
    /* Cores of different dies can share a number. */
    bool on_first_die = !text_contains(place, "-D") || text_contains(place, "-D0-");
    if (is_numbered(first_part(place), "S", &number) &&
        is_numbered(last_part(place), "-C", &core) && on_first_die)
        return key_with(key_of(BY_SOCKET, number), BY_CORE, core);
    return key_of(BY_DOMAIN, result_label(result, place));
}

bool place_time(struct text text, int64_t *nanoseconds)
{
    if (text.length < TIME_DECIMALS + 2 || text.length > 2 * TIME_DECIMALS + 1)
        return false;
    size_t mark = text.length - TIME_DECIMALS - 1;
    uint64_t time = 0;
    for (size_t i = 0; i < text.length; i++) {
        char letter = text.start[i];
        if (i == mark ? letter != '.' && letter != ',' : !ascii_is_digit(letter))
            return false;
        if (i != mark)
            time = 10 * time + (uint64_t)(letter - '0');
    }
    *nanoseconds = (int64_t)time;
    return true;
}

int64_t place_nanoseconds(double seconds)
{
    return (int64_t)nearest_whole(
        larger_of(1, smaller_of(seconds * (double)NANOSECONDS_PER_SECOND, 0x1p62)));
}
