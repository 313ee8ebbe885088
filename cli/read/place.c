#include "read/place.h"

#include "base/clock.h"
#include "read/numeral.h"

enum {
    TIME_DECIMALS = 9
};

/* Takes a prefix and a number. An id that the machine does not know is -1. */
static inline bool take_numbered(struct text *text, const char *prefix, int64_t *number)
{
    struct text rest = *text;
    size_t at = 0;
    for (; prefix[at]; at++)
        if (at == rest.length || rest.start[at] != prefix[at])
            return false;
    size_t first = at;
    for (*number = 0; at < rest.length && ascii_is_digit(rest.start[at]) && at < first + 9; at++)
        *number = 10 * *number + rest.start[at] - '0';
    if (at == first && rest.length >= at + 2 && memcmp(rest.start + at, "-1", 2) == 0)
        *number = -1, at += 2;
    *text = at > first ? (struct text){rest.start + at, rest.length - at} : rest;
    return at > first;
}

/* Sets `key`, which may be NULL, unless the place is only a label. */
static enum place_kind parse(struct text place, struct result_key *key)
{
    int64_t number = 0;
    struct text rest = place;
    if (take_numbered(&rest, "CPU", &number) && !rest.length && number >= 0) {
        if (key)
            *key = key_of(BY_CPU, number);
        return PLACE_CPU;
    }
    rest = place;
    if (take_numbered(&rest, "N", &number) && !rest.length)
        return PLACE_OF_CPUS;
    rest = place;
    if (take_numbered(&rest, "S", &number)) {
        int64_t die = 0;
        int64_t core = 0;
        int64_t other = 0;
        bool is_socket = !rest.length;
        take_numbered(&rest, "-D", &die);
        bool is_core = take_numbered(&rest, "-C", &core);
        take_numbered(&rest, "-CLS", &other);
        take_numbered(&rest, "-L", &other);
        take_numbered(&rest, "-ID", &other);
        /* Cores of different dies can share a number. */
        if (key && !rest.length && number >= 0 && (is_socket || (is_core && die <= 0 && core >= 0)))
            *key = is_core ? key_with(key_of(BY_SOCKET, number), BY_CORE, core)
                           : key_of(BY_SOCKET, number);
        if (!rest.length)
            return PLACE_OF_CPUS;
    }
    size_t dash = place.length;
    while (dash && ascii_is_digit(place.start[dash - 1]))
        dash--;
    rest = (struct text){place.start + dash - !!dash, place.length - dash + !!dash};
    if (!take_numbered(&rest, "-", &number) || rest.length)
        return PLACE_NONE;
    if (key)
        *key = key_of(BY_THREAD, number);
    return PLACE_THREAD;
}

enum place_kind place_kind_of(struct text place)
{
    return place.length && ascii_is_digit(place.start[place.length - 1]) ? parse(place, NULL)
                                                                         : PLACE_NONE;
}

struct result_key place_key(struct result *result, struct text place)
{
    struct result_key key = {0};
    if (place.length)
        parse(place, &key);
    return key.dimensions || !place.length ? key : key_of(BY_DOMAIN, result_label(result, place));
}

bool place_time(struct text text, int64_t *nanoseconds)
{
    if (text.length < TIME_DECIMALS + 2 || text.length > 2 * TIME_DECIMALS + 1)
        return false;
    size_t mark = text.length - TIME_DECIMALS - 1;
    if (text.start[mark] != '.' && text.start[mark] != ',')
        return false;
    uint64_t time = 0;
    for (size_t i = 0; i < text.length; i++) {
        i += i == mark;
        unsigned digit = (unsigned char)text.start[i] - (unsigned)'0';
        if (digit > 9)
            return false;
        time = 10 * time + digit;
    }
    *nanoseconds = (int64_t)time;
    return true;
}

int64_t place_nanoseconds(double seconds)
{
    return (int64_t)nearest_whole(
        larger_of(1, smaller_of(seconds * (double)NANOSECONDS_PER_SECOND, 0x1p62)));
}

bool place_any_time(struct text text, int64_t *nanoseconds)
{
    double seconds = 0;
    if (place_time(text, nanoseconds))
        return true;
    return numeral_plain(text, &seconds) && (*nanoseconds = place_nanoseconds(seconds));
}
