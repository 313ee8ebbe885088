#include "support/naming.h"

#include "base/file.h"
#include "support/testing.h"

struct naming naming;

int naming_close(void **state)
{
    (void)state;
    machine_close(naming.machine);
    arena_free(&naming.arena);
    naming.machine = NULL;
    return 0;
}

bool naming_try_cpu(const char *cpu, const struct embedded_file *user_files)
{
    naming_close(NULL);
    naming.machine = machine_open_with(catalog_open(user_files, NULL), NULL, cpu, &naming.error);
    return naming.machine;
}

void naming_use_cpu(const char *cpu)
{
    if (!naming_try_cpu(cpu, NULL))
        fail_msg("%s", naming.error.message);
}

void naming_use_host(const char *file, const char *more, const struct embedded_file *user_files)
{
    struct text recording = text_of("");
    naming_close(NULL);
    if (file)
        assert_false(file_read(&naming.arena,
                               arena_format(&naming.arena, SOURCE_DIR "/tests/hosts/%s.txt", file),
                               SIZE_MAX, &recording));
    struct host *host = host_replay(recording, NULL);
    assert_non_null(host);
    assert_false(host_declare(host, text_of(more), NULL));
    naming.machine = machine_open_with(catalog_open(user_files, NULL), host, NULL, NULL);
    assert_non_null(naming.machine);
}

struct event resolved(const char *name)
{
    struct event event;
    if (event_resolve(naming.machine, &naming.arena, text_of(name), &event, &naming.error))
        fail_msg("on %s: %s", machine_name(naming.machine), naming.error.message);
    return event;
}

struct event countable(const char *name)
{
    struct event event = resolved(name);
    if (!event.parts.count)
        fail_msg("%s is unavailable: %s", name, event.reason);
    return event;
}

struct event_part part_of(const char *name)
{
    struct event event = countable(name);
    assert_int_equal(event.parts.count, 1);
    return event.parts.items[0];
}

const char *refusal_of(const char *name)
{
    event_list events = {0};
    if (!event_resolve_list(naming.machine, &naming.arena, text_of(name), &events, &naming.error))
        fail_msg("%s was not refused", name);
    return naming.error.message;
}

const char *obstacle_of(const char *name)
{
    struct event event = resolved(name);
    if (event.parts.count || !event.cause)
        fail_msg("%s is available", name);
    return event.reason;
}
