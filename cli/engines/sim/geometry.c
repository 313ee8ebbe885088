#include "engines/sim/geometry.h"

#include "base/buffer.h"

#include <inttypes.h>

#define DEFAULT_GEOMETRY "l1i=32K:8,l1d=32K:8,ll=8M:16,line=64"

enum {
    KIB = 1 << 10,
    MIB = 1 << 20,
    MAX_SIZE = 1 << 30,
    MIN_LINE_SIZE = 32, /* the widest access */
    MAX_LINE_SIZE = 128,
};

static const char *const cache_names[SIM_CACHE_COUNT] = {"l1i", "l1d", "ll"};

struct wanted_shape {
    uint64_t line_size, sizes[SIM_CACHE_COUNT], ways[SIM_CACHE_COUNT];
};

static bool is_power_of_two(uint64_t number)
{
    return number && !(number & (number - 1));
}

static bool parse_size(struct text text, uint64_t *size)
{
    text = text_trim(text);
    if (!text_take_suffix(&text, "iB"))
        text_take_suffix(&text, "B");
    uint64_t unit = text_take_suffix(&text, "K") ? KIB : text_take_suffix(&text, "M") ? MIB : 1;
    if (!text_to_unsigned_in(text_trim(text), 10, size) || *size > MAX_SIZE / unit)
        return false;
    *size *= unit;
    return true;
}

static bool parse_item(struct text item, struct wanted_shape *wanted)
{
    struct text name;
    struct text size;
    if (!text_split(&item, '=', &name) || !text_split(&item, ':', &size))
        return false;
    name = text_trim(name);
    if (text_is(name, "line"))
        return !item.start && parse_size(size, &wanted->line_size);
    for (size_t cache = 0; cache < SIM_CACHE_COUNT; cache++)
        if (text_is(name, cache_names[cache]))
            return parse_size(size, &wanted->sizes[cache]) &&
                   (!item.start || text_to_unsigned_in(text_trim(item), 10, &wanted->ways[cache]));
    return false;
}

static int parse_items(const char *text, struct wanted_shape *wanted, tally_error *error)
{
    struct text item;
    for (struct text rest = text_of(text); text_split(&rest, ',', &item);)
        if (!parse_item(item, wanted))
            return FAIL(error, EINVAL,
                        "cannot read '%.*s' in --sim-cache; give sizes up to 1024M and ways, as in "
                        "the default, " DEFAULT_GEOMETRY,
                        TEXT_ARGUMENT(item));
    return 0;
}

static int shape_cache(const struct wanted_shape *wanted, size_t cache, struct cache_shape *shape,
                       tally_error *error)
{
    const char *name = cache_names[cache];
    uint64_t size = wanted->sizes[cache];
    uint64_t ways = wanted->ways[cache];
    if (ways < 1 || ways > SIM_MAX_WAYS)
        return FAIL(error, EINVAL, "--sim-cache: give %s from 1 to %d ways", name, SIM_MAX_WAYS);
    uint64_t set_size = ways * wanted->line_size;
    uint64_t sets = size / set_size;
    if (size % set_size || sets < 2 || !is_power_of_two(sets))
        return FAIL(error, EINVAL,
                    "--sim-cache: the size of %s must be its %" PRIu64 " ways times the line size "
                    "times 2, 4, 8 or a higher power of two; change the size or the ways, as in "
                    "l1d=48K:12",
                    name, ways);
    if (cache != SIM_LAST_LEVEL && sets * ways > SIM_MAX_FIRST_LEVEL_LINES)
        return FAIL(error, EINVAL, "--sim-cache: %s can be %" PRIu64 "K at most", name,
                    SIM_MAX_FIRST_LEVEL_LINES * wanted->line_size / KIB);
    *shape = (struct cache_shape){(uint32_t)sets, (uint32_t)ways};
    return 0;
}

int geometry_parse(const char *text, struct sim_geometry *geometry, tally_error *error)
{
    struct wanted_shape wanted = {0};
    if (parse_items(DEFAULT_GEOMETRY, &wanted, error) ||
        (text && parse_items(text, &wanted, error)))
        return -1;
    if (!is_power_of_two(wanted.line_size) || wanted.line_size < MIN_LINE_SIZE ||
        wanted.line_size > MAX_LINE_SIZE)
        return FAIL(error, EINVAL, "--sim-cache: the line size must be 32, 64 or 128");
    geometry->line_size = (uint32_t)wanted.line_size;
    for (size_t cache = 0; cache < SIM_CACHE_COUNT; cache++)
        if (shape_cache(&wanted, cache, &geometry->caches[cache], error))
            return -1;
    return 0;
}

const char *geometry_text(struct arena *arena, const struct sim_geometry *geometry)
{
    struct buffer text = {.arena = arena};
    for (size_t cache = 0; cache < SIM_CACHE_COUNT; cache++) {
        struct cache_shape shape = geometry->caches[cache];
        uint32_t size = shape.sets * shape.ways * geometry->line_size;
        uint32_t unit = size % MIB == 0 ? MIB : size % KIB == 0 ? KIB : 1;
        const char *suffix = unit == MIB ? "M" : unit == KIB ? "K" : "";
        buffer_format(&text, "%s=%" PRIu32 "%s:%" PRIu32 ",", cache_names[cache], size / unit,
                      suffix, shape.ways);
    }
    buffer_format(&text, "line=%" PRIu32, geometry->line_size);
    return buffer_string(&text);
}
