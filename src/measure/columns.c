/* Finds, for each number that a measurement gives, the slots that it comes from. */
#include "measure/state.h"

typedef VECTOR(struct source) source_list;

struct builder {
    struct measurement *measurement;
    const struct selection *selection;
    source_list *sources_of_event;
};

static size_t part_of(const struct source *source)
{
    return source->lane->slice->placements.items[source->slot - source->lane->first_slot].part;
}

/* Rivals are known by their rank, which is also the pass that counts them in an exact run. */
static size_t turn_of(const struct source *source)
{
    return source->lane->has_rivals ? source->lane->rank : NO_INDEX;
}

static bool collect_sources(struct builder *builder)
{
    struct arena *arena = &builder->measurement->arena;
    builder->sources_of_event = ARENA_NEW(arena, source_list, builder->selection->events.count + 1);
    if (!builder->sources_of_event)
        return false;
    VECTOR_EACH (lane, &builder->measurement->lanes)
        for (size_t i = 0; lane != builder->measurement->clock && i < lane->slice->placements.count;
             i++)
            if (!VECTOR_PUSH(arena,
                             &builder->sources_of_event[lane->slice->placements.items[i].event],
                             (struct source){lane, lane->first_slot + i}))
                return false;
    return true;
}

/* Whether each of the event's parts counts in that turn. */
static bool turn_covers(const struct builder *builder, size_t event, size_t turn)
{
    for (size_t part = 0; part < builder->selection->events.items[event].parts.count; part++) {
        bool found = false;
        VECTOR_EACH (source, &builder->sources_of_event[event])
            found |=
                part_of(source) == part && (turn_of(source) == turn || turn_of(source) == NO_INDEX);
        if (!found)
            return false;
    }
    return true;
}

static bool list_turns(const struct builder *builder, size_t event, id_list *turns)
{
    VECTOR_EACH (source, &builder->sources_of_event[event])
        if (turn_of(source) != NO_INDEX &&
            !id_list_add(turns, &builder->measurement->arena, (int)turn_of(source)))
            return false;
    return true;
}

static bool list_columns(const struct builder *builder)
{
    struct measurement *measurement = builder->measurement;
    size_t event_count = builder->selection->events.count;
    for (size_t event = 0; event < event_count; event++)
        if (!VECTOR_PUSH(&measurement->arena, &measurement->measured,
                         (struct measured){event, NO_INDEX, false}))
            return false;
    for (size_t event = 0; event < event_count; event++) {
        id_list turns = {0};
        if (!list_turns(builder, event, &turns))
            return false;
        if (turns.count == 1)
            measurement->measured.items[event].turn = (size_t)turns.items[0];
        for (size_t i = 0; turns.count > 1 && i < turns.count; i++)
            if (turn_covers(builder, event, (size_t)turns.items[i]) &&
                !VECTOR_PUSH(&measurement->arena, &measurement->measured,
                             (struct measured){event, (size_t)turns.items[i], true}))
                return false;
    }
    return true;
}

static void check_core_types(const struct measurement *measurement, struct column *column)
{
    VECTOR_EACH (series, &column->series) {
        if (series->part->kind != PMU_CORE)
            continue;
        size_t types = 0;
        VECTOR_EACH (other, &column->series)
            if (other->part->term == series->part->term) {
                types++;
                column->mixes_passes |=
                    measurement->request.exact &&
                    other->sources.items[0].lane->rank != series->sources.items[0].lane->rank;
            }
        column->misses_core_types |= types < measurement->core_pmus.count;
    }
}

static bool fill_column(const struct builder *builder, const struct measured *measured,
                        struct column *column)
{
    struct measurement *measurement = builder->measurement;
    const struct event *event = &builder->selection->events.items[measured->event];
    for (size_t part = 0; part < event->parts.count; part++) {
        struct series series = {.part = &event->parts.items[part]};
        VECTOR_EACH (source, &builder->sources_of_event[measured->event]) {
            bool in_turn = !measured->is_copy || turn_of(source) == measured->turn ||
                           turn_of(source) == NO_INDEX;
            /* Passes are different runs, whose counts cannot be pooled. */
            bool has_enough = measurement->request.exact && series.sources.count;
            if (part_of(source) == part && in_turn && !has_enough &&
                !VECTOR_PUSH(&measurement->arena, &series.sources, *source))
                return false;
        }
        if (series.sources.count && !VECTOR_PUSH(&measurement->arena, &column->series, series))
            return false;
    }
    if (measurement->core_pmus.count > 1)
        check_core_types(measurement, column);
    return true;
}

int columns_make(struct measurement *measurement, tally_error *error)
{
    struct builder builder = {measurement, measurement->request.selection, NULL};
    if (!collect_sources(&builder) || !list_columns(&builder))
        return FAIL_NO_MEMORY(error);
    measurement->columns =
        ARENA_NEW(&measurement->arena, struct column, measurement->measured.count + 1);
    if (!measurement->columns)
        return FAIL_NO_MEMORY(error);
    for (size_t i = 0; i < measurement->measured.count; i++)
        if (!fill_column(&builder, &measurement->measured.items[i], &measurement->columns[i]))
            return FAIL_NO_MEMORY(error);
    return 0;
}
