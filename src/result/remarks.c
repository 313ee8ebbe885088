#include "result/remarks.h"

bool remarks_add(remark_list *list, struct arena *arena, const char *name, const char *remark)
{
    struct map_entry *entry = map_add(&list->index, arena, remark, strlen(remark));
    if (entry && entry->index == NO_INDEX &&
        VECTOR_PUSH(arena, list, (struct shared_remark){.remark = entry->key}))
        entry->index = list->count - 1;
    return entry && entry->index != NO_INDEX &&
           VECTOR_PUSH(arena, &list->items[entry->index].names, name);
}

size_t remarks_find(const remark_list *list, const char *remark)
{
    return map_find(&list->index, remark, strlen(remark));
}

const char *remark_names(const struct shared_remark *shared, struct arena *arena, size_t most)
{
    struct buffer names = {.arena = arena};
    string_list shown = shared->names;
    if (shown.count > most)
        shown.count = most;
    buffer_join(&names, &shown, ", ");
    if (shared->names.count > most)
        buffer_format(&names, " and %zu more", shared->names.count - most);
    return buffer_string(&names);
}
