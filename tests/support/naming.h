/* A machine for a test of event names. Each call that opens one closes the last. */
#ifndef SUPPORT_NAMING_H
#define SUPPORT_NAMING_H

#include "event/event.h"

struct naming {
    struct machine *machine;
    struct arena arena;
    tally_error error;
};

extern struct naming naming;

/* `user_files` may be NULL. False if it does not open, with the reason in naming.error. */
bool naming_try_cpu(const char *cpu, const struct embedded_file *user_files);
void naming_use_cpu(const char *cpu);
/* A file of tests/hosts or NULL, with `more` lines of a recording laid over it. */
void naming_use_host(const char *file, const char *more, const struct embedded_file *user_files);
/* Also cmocka's teardown. */
int naming_close(void **state);

/* These fail the test unless the name resolves; with parts; with one part. */
struct event resolved(const char *name);
struct event countable(const char *name);
struct event_part part_of(const char *name);
/* These fail it unless the name is wrong, or real but unavailable. They give the reason. */
const char *refusal_of(const char *name);
const char *obstacle_of(const char *name);

#define USER_FILE(name, text)                                                                      \
    {                                                                                              \
        (name), (text), &(text)[sizeof(text) - 1]                                                  \
    }

#endif
