/* A region file in memory, checked so that nothing in it leads astray. */
#ifndef READ_REGIONS_PARSE_H
#define READ_REGIONS_PARSE_H

#include "base/id_list.h"
#include "region/format.h"
#include "result/result.h"

struct file_column {
    struct result_event event;
    double scale;
    bool is_duration, doubts_zero;
    index_list sums;
    struct value absence; /* its value if it has no sums */
    string_list inputs;   /* the names under which formulas use it */
};

struct parsed_file {
    struct region_header header;
    const char *records;
    const char *cpu, *host, *failure; /* any may be NULL */
    string_list command;
    string_list metrics, summary; /* asked for, or added because their events were there */
    constant_list constants;
    VECTOR(struct file_column) columns;
};

/* `bytes` must be aligned for any type. The file points into them, and into `arena`. */
int region_file_parse(struct parsed_file *file, struct arena *arena, struct text bytes,
                      tally_error *error);

static inline const struct region_record *parsed_record(const struct parsed_file *file,
                                                        size_t index)
{
    return (const void *)(file->records + index * region_record_size(file->header.sum_count));
}

#endif
