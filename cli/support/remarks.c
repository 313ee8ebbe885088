#include "support/remarks.h"

void remarks_add(remark_list *list, struct arena *arena, const char *name, const char *remark)
{
    size_t i = 0;
    while (i < list->count && strcmp(list->items[i].remark, remark) != 0)
        i++;
    if (i == list->count)
        VECTOR_PUSH(arena, list, (struct shared_remark){.remark = remark});
    VECTOR_PUSH(arena, &list->items[i].names, name);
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
