/* One interval as the table to show: columns, sorted lines, and why anything is missing. */
#ifndef TOP_SHEET_H
#define TOP_SHEET_H

#include "top/counting.h"

struct sheet_choices {
    enum fold fold;
    bool raw;         /* events instead of metrics */
    const char *sort; /* a column's name; NULL for the CPUs' order */
    bool reversed;
};

struct sheet_column {
    const char *name, *unit, *description;
    double full_scale; /* of its bars */
};

struct sheet_line {
    int64_t number;       /* of the CPU, core or socket; -1 for the total */
    struct value *values; /* one for each column */
    double rank;
};

/* A zeroed struct is empty. It points into the counting. */
struct sheet {
    struct arena arena;
    VECTOR(struct sheet_column) columns;
    VECTOR(struct sheet_line) lines; /* the total first */
    size_t sorted;                   /* a column, or NO_INDEX */
    string_list notes;
};

/* Replaces the contents. Columns that this machine or user cannot count become notes. */
void sheet_fill(struct sheet *sheet, struct top_counting *counting,
                const struct sheet_choices *choices);
void sheet_clear(struct sheet *sheet);

#endif
