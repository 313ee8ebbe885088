#include "base/file.h"
#include "fuzz.h"
#include "plan/plan.h"

#include <math.h>

#define RECORDED_HOST SOURCE_DIR "/tests/hosts/corei7_haswell_4770.txt"

static struct machine *open_machine(const char *name)
{
    struct catalog *catalog = catalog_open(NULL, NULL);
    if (strcmp(name, "host") != 0)
        return machine_open_with(catalog, NULL, name, NULL);
    static struct arena arena;
    struct text recording;
    REQUIRE(file_read(&arena, RECORDED_HOST, 1 << 20, &recording) == 0);
    return machine_open_with(catalog, host_replay(recording, NULL), NULL, NULL);
}

struct machine *take_machine(struct text *input)
{
    static const char *const names[] = {"core2",     "itanium2",       "zen4", "neoverse-n1",
                                        "alderlake", "sapphirerapids", "host", "haswell"};
    static struct machine *machines[COUNT_OF(names)];
    struct text line = {0};
    text_split(input, '\n', &line);
    size_t chosen = COUNT_OF(names) - 1;
    while (chosen > 0 && !text_equals(line, names[chosen]))
        chosen--;
    if (!machines[chosen])
        machines[chosen] = open_machine(names[chosen]);
    REQUIRE(machines[chosen]);
    return machines[chosen];
}

static void evaluate(struct arena *arena, const struct metric_set *set)
{
    static const double numbers[] = {0, 1, 7e5, 1.8e19};
    struct metric_input *inputs = ARENA_NEW(arena, struct metric_input, set->inputs.count);
    for (size_t round = 0; round < COUNT_OF(numbers); round++) {
        for (size_t i = 0; i < set->inputs.count; i++) {
            double number = numbers[(round + i) % COUNT_OF(numbers)];
            inputs[i].value = value_number(number, i % 2 ? TALLY_ESTIMATED : TALLY_COUNTED);
        }
        VECTOR_EACH (metric, &set->metrics) {
            struct value value = metric_evaluate(metric, inputs).value;
            REQUIRE(value_known(&value) ? isfinite(value.number) : value.reason && *value.reason);
        }
    }
}

static void add_list(struct arena *arena, string_list *lists, struct text list)
{
    if (list.length)
        VECTOR_PUSH(arena, lists, arena_copy(arena, list.start, list.length));
}

void select_and_use(struct machine *machine, struct text events, struct text metrics)
{
    struct arena arena = {0};
    struct selection_request request = {0};
    struct selection selection = {0};
    tally_error error = {0};
    add_list(&arena, &request.events, events);
    add_list(&arena, &request.metrics, metrics);
    if (selection_make(&selection, &arena, machine, &request, &error) == 0) {
        VECTOR_EACH (event, &selection.events)
            REQUIRE(event->parts.count || event->reason);
        evaluate(&arena, &selection.metrics);
        struct plan plan = {0};
        struct plan_options options = plan_options_of(machine);
        REQUIRE(plan_make(&plan, &arena, &selection, &options, &error) == 0 || *error.message);
    } else {
        REQUIRE(*error.message);
    }
    arena_free(&arena);
}
