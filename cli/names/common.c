#include "names/common.h"

#include "event/describe.h"
#include "support/program.h"

#include <inttypes.h>
#include <unistd.h>

int lookup_run(struct lookup *lookup, int (*answer)(struct lookup *lookup, void *context),
               void *context)
{
    tally_error *error = &lookup->error;
    if (output_open(&lookup->output, lookup->arena, &lookup->output_options, STDOUT_FILENO, false,
                    error))
        return program_fail(error);
    lookup->machine = machine_open(lookup->cpu_name, error);
    bool failed = !lookup->machine || answer(lookup, context);
    if (failed)
        output_abandon(&lookup->output);
    else
        failed = output_close(&lookup->output, error) || lookup->incomplete;
    machine_close(lookup->machine);
    return failed ? program_fail(error) : 0;
}

const char *hexadecimal(struct arena *arena, uint64_t number)
{
    return arena_format(arena, "0x%" PRIx64, number);
}

const char *joined(struct arena *arena, const string_list *strings, const char *separator)
{
    struct buffer all = {.arena = arena};
    buffer_join(&all, strings, separator);
    return all.length ? buffer_string(&all) : NULL;
}

const char *counters_text(struct arena *arena, const struct event_part *part)
{
    struct buffer text = {.arena = arena};
    event_format_counters(part_general_counters(part), part_fixed_counters(part), &text);
    return text.length ? buffer_string(&text) : NULL;
}

json_t *counters_json(uint64_t general, uint64_t fixed)
{
    json_t *names = json_array();
    for (uint64_t rest = general; rest; rest &= rest - 1)
        json_array_append_new(names, json_sprintf("pmc%d", __builtin_ctzll(rest)));
    for (uint64_t rest = fixed; rest; rest &= rest - 1)
        json_array_append_new(names, json_sprintf("fixed%d", __builtin_ctzll(rest)));
    return names;
}
