#include "region/describe.h"

#include "base/file.h"

#include <inttypes.h>
#include <sys/utsname.h>

enum {
    COMMAND_LIMIT = 1 << 16
};

static PRINTF_LIKE(2, 3) void add(struct buffer *description, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(description, format, arguments);
    va_end(arguments);
    buffer_repeat(description, '\0', 1);
}

/* Decimals would depend on the program's locale. */
static void add_double(struct buffer *description, const char *key, double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    add(description, "%s=0x%" PRIx64, key, bits);
}

static void add_column(struct buffer *description, const struct thread_plan *plan,
                       const struct thread_plan_column *column)
{
    const struct selection *selection = &plan->selection;
    const struct event *event = &selection->events.items[column->event];
    add(description, "column=%s", event->name);
    add(description, "unit=%s", event->unit ? event->unit : "");
    if (event->resolved)
        add(description, "resolved=%s", event->resolved);
    add(description, "privilege=%u", event->privilege);
    add(description, "implied=%d", column->event >= selection->asked_count);
    if (column->turn != NO_INDEX)
        add(description, "slice=%zu", column->turn + 1);
    if (column->is_copy)
        add(description, "copy-of=%zu", column->event);
    if (column->doubts_zero)
        add(description, "doubts-zero=1");
    add_double(description, "scale", column->scale);
    VECTOR_EACH (sum, &column->sums)
        add(description, "sum=%d", *sum);
    if (event->tool == TOOL_DURATION) {
        add(description, "duration=1");
    } else if (!column->sums.count) {
        add(description, "cause=%u", event->cause);
        add(description, "reason=%s", event->reason ? event->reason : "it was not counted");
    }
    for (size_t i = 0; !column->is_copy && i < selection->event_of_input.count; i++)
        if (selection->event_of_input.items[i] == column->event)
            add(description, "input=%s", selection->metrics.inputs.items[i]);
}

void describe_plan(struct buffer *description, const struct thread_plan *plan, const char *metrics)
{
    add(description, "cpu=%s", machine_name(plan->machine));
    if (metrics)
        add(description, "metrics=%s", metrics);
    else
        VECTOR_EACH (metric, &plan->selection.metrics.metrics)
            add(description, "summary=%s", metric->name);
    VECTOR_EACH (constant, &plan->selection.constants) {
        add(description, "constant=%s", constant->name);
        add_double(description, "value", constant->value);
    }
    VECTOR_EACH (column, &plan->columns)
        add_column(description, plan, column);
}

void describe_process(struct buffer *description)
{
    struct utsname system;
    if (!uname(&system))
        add(description, "host=%s", system.nodename);
    struct text words, word;
    if (file_read(description->arena, "/proc/self/cmdline", COMMAND_LIMIT, &words)) {
        add(description, "word=%s", program_invocation_name);
        return;
    }
    while (words.length && text_split(&words, '\0', &word))
        add(description, "word=%.*s", TEXT_ARGUMENT(word));
}

void describe_failure(struct buffer *description, const tally_error *failure)
{
    add(description, "failure=%s", failure->message);
}
