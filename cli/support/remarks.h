/* Names that share a remark, so that it is said once. */
#ifndef SUPPORT_REMARKS_H
#define SUPPORT_REMARKS_H

#include "base/buffer.h"

/* As many as a table's footnote should list. */
enum {
    NAMES_PER_REASON = 12
};

struct shared_remark {
    const char *remark;
    string_list names;
};

/* In the order of their first use. */
typedef VECTOR(struct shared_remark) remark_list;

/* Borrows both strings. */
void remarks_add(remark_list *list, struct arena *arena, const char *name, const char *remark);
/* "a, b", or with more than `most` names "a, b and 3 more". */
const char *remark_names(const struct shared_remark *shared, struct arena *arena, size_t most);

#endif
