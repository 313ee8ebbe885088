/* The kinds of file that hold counts. Each `is_` or `find_` call looks at a preview. */
#ifndef READ_READERS_H
#define READ_READERS_H

#include "read/collect/collector.h"
#include "read/lines.h"
#include "read/load.h"

int tally_json_read(struct result *result, struct lines *lines, const struct load_options *options,
                    tally_error *error);

/* The separator of Tally's CSV; empty for another kind of file. */
struct text tally_csv_find_separator(struct lines preview, struct arena *arena);
int tally_csv_read(struct result *result, struct lines *lines, struct text separator,
                   const struct load_options *options, tally_error *error);

int perf_json_read(struct collector *collector, struct lines *lines, tally_error *error);

struct text perf_csv_find_separator(struct lines preview, struct arena *arena);
int perf_csv_read(struct collector *collector, struct lines *lines, struct text separator,
                  tally_error *error);

/* With `titled`, only if perf's title or its header for intervals is there. */
bool is_perf_text(struct lines preview, bool titled);
int perf_text_read(struct collector *collector, struct lines *lines, tally_error *error);

/* The separator of likwid-perfctr's tables; empty for another kind of file. */
struct text likwid_find_separator(struct lines preview, struct arena *arena);
int likwid_read(struct collector *collector, struct lines *lines, struct text separator,
                tally_error *error);

/* With `titled`, only if it has a header that names the events and the counts. */
bool is_count_table(struct lines preview, struct arena *arena, bool titled);
int count_table_read(struct collector *collector, struct lines *lines, tally_error *error);

/* How many lines of a preview decide. */
enum {
    SAMPLE_LINES = 2000
};

/* The line that perf's -o puts before each run. */
#define PERF_RUN_START "# started on"
#define PERF_RATIOS                                                                                \
    "these are ratios, as from perf's --metric-only or --topdown, and not counts; save the "       \
    "counts with perf stat -e or -M, without those options"
#define PERF_UNNUMBERED_RUNS                                                                       \
    "These are means, but the file does not say of how many runs, so their spread is unknown. "    \
    "perf says so only without -x and -j."

#endif
