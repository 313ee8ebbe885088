/* Finds the names that a machine knows. */
#ifndef EVENT_SEARCH_H
#define EVENT_SEARCH_H

#include "event/machine.h"

enum name_kind {
    NAME_EVENT = 1,
    NAME_TRACEPOINT = 2,
    NAME_METRIC = 4,
    NAME_GROUP = 8,
    NAME_ANY = 15, /* of those above */
    NAME_CPU = 16
};

/* No string is NULL. */
struct known_name {
    enum name_kind kind;
    const char *name, *topic, *description;
};

typedef VECTOR(struct known_name) name_list;

/*
 * Appends the names of those kinds whose name, topic or description has each of the words. Letter
 * case and the kind of separator do not matter, and * stands for anything.
 */
int search_names(struct machine *machine, struct arena *arena, unsigned kinds,
                 const string_list *words, name_list *found, tally_error *error);
/* The same for CPUs, whose topic is their aliases. */
int search_cpus(struct catalog *catalog, struct arena *arena, const string_list *words,
                name_list *found, tally_error *error);

/* "event", "tracepoint", "metric", "group" or "cpu". */
const char *name_kind_name(enum name_kind kind);
/* An event's own, or else its family's. */
struct text search_description(struct catalog_cpu *cpu, const struct record *event);

#endif
