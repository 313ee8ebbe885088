/* What `tally encode` and `tally list` tell about a resolved event. NULL means none, or no memory.
 */
#ifndef EVENT_DESCRIBE_H
#define EVENT_DESCRIBE_H

#include "event/event.h"

/* The CPU's own config where that is known, else the kernel's. */
static inline uint64_t part_config(const struct event_part *part)
{
    return part->has_native ? part->native : part->config;
}

/* The counters that can count it: with SMT off, and those that a thread always has. */
uint64_t part_counters_smt_off(const struct event_part *part);
uint64_t part_general_counters(const struct event_part *part);
uint64_t part_fixed_counters(const struct event_part *part);

/* Adds PMU/TERMS/, and perf's letters for the privilege and precision. */
void part_add_terms(const struct event_part *part, struct buffer *buffer);
void part_add_letters(const struct event_part *part, struct buffer *buffer);
bool part_has_letters(const struct event_part *part);

/* "PERFEVTSEL", for a part that has a value for it. */
const char *part_register_name(const struct event_part *part, struct arena *arena);
/* What to give to perf's -e. */
const char *part_for_perf(const struct event_part *part, struct arena *arena);
/* Its constraints, revision and the like, in words. */
const char *part_remarks(const struct event_part *part, struct arena *arena);
/* The fields that it takes as modifiers, as in "cmask=N" and "core=this|all". */
string_list part_modifiers(const struct event_part *part, struct arena *arena, bool optional_only);

#endif
