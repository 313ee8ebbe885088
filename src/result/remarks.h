/* Names that share a remark, so that it is said once. */
#ifndef RESULT_REMARKS_H
#define RESULT_REMARKS_H

#include "base/buffer.h"
#include "base/map.h"

/* As many as a table's footnote should list. */
enum {
    NAMES_PER_REASON = 12
};

struct shared_remark {
    const char *remark;
    string_list names;
};

/* A vector in the order of the remarks' first use. A zeroed struct is empty. */
typedef struct {
    struct shared_remark *items;
    size_t count, capacity;
    struct map index;
} remark_list;

/* Borrows `name`. False when memory runs out. */
bool remarks_add(remark_list *list, struct arena *arena, const char *name, const char *remark);
/* The index of a remark, or NO_INDEX. */
size_t remarks_find(const remark_list *list, const char *remark);
/* "a, b", or with more than `most` names "a, b and 3 more". NULL when memory runs out. */
const char *remark_names(const struct shared_remark *shared, struct arena *arena, size_t most);

#endif
