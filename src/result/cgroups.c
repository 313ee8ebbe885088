#include "result/cgroups.h"

#include "base/map.h"
#include "base/text.h"

static struct text cgroup_path(const char *name)
{
    struct text path = text_of(name);
    while (text_take_prefix(&path, "/") || text_take_suffix(&path, "/"))
        continue;
    return path;
}

const bool *cgroups_find_nested(struct arena *arena, const string_list *cgroups)
{
    bool *nested = ARENA_NEW(arena, bool, cgroups->count);
    struct map paths = {0};
    for (size_t i = 0; i < cgroups->count; i++) {
        struct text path = cgroup_path(cgroups->items[i]);
        struct map_entry *entry = map_add(&paths, arena, path.start, path.length);
        if (!nested || !entry)
            return NULL;
        nested[i] = entry->index != NO_INDEX;
        entry->index = i;
    }
    for (size_t i = 0; i < cgroups->count; i++) {
        struct text path = cgroup_path(cgroups->items[i]);
        for (size_t end = 0; end < path.length; end++)
            nested[i] |=
                (!end || path.start[end] == '/') && map_find(&paths, path.start, end) != NO_INDEX;
    }
    return nested;
}
