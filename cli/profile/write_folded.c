#include "profile/summary.h"
#include "profile/writers.h"

#include <inttypes.h>

/* The format has no escapes, so what would end a frame or a line is replaced. */
static const char *frame_name(struct arena *arena, const char *name)
{
    char *copy = arena_string(arena, name);
    for (char *letter = copy; *letter; letter++)
        if (*letter == ';' || (unsigned char)*letter < ' ' || *letter == '\x7f')
            *letter = *letter == ';' ? ':' : ' ';
    return copy;
}

static void add_path(struct buffer *out, const call_tree *tree, const char **names, size_t node)
{
    const struct call_node *call = &tree->items[node];
    if (call->parent != NO_INDEX) {
        add_path(out, tree, names, call->parent);
        buffer_add(out, ";");
    }
    buffer_add(out, names[call->function]);
}

static void add_event(struct buffer *out, const struct profile *profile, size_t event,
                      const char **names)
{
    struct arena scratch = {0};
    const struct event *sampled = profile->sampler.events.items[event].event;
    bool by_weight = pace_varies(&profile->sampler.pace, sampled);
    const char *root = profile->sampler.events.count > 1
                           ? arena_format(&scratch, "%s;", frame_name(&scratch, sampled->name))
                           : "";
    call_tree tree = call_tree_of(profile, event, &scratch);
    for (size_t node = 0; node < tree.count; node++) {
        struct amount self = tree.items[node].self;
        if (self.samples == 0)
            continue;
        buffer_add(out, root);
        add_path(out, &tree, names, node);
        buffer_format(out, " %" PRIu64 "\n", by_weight ? self.weight : self.samples);
    }
    arena_free(&scratch);
}

void profile_write_folded(const struct profile *profile, struct output *output)
{
    const char **names = ARENA_NEW(profile->arena, const char *, profile->functions.all.count);
    for (size_t i = 0; i < profile->functions.all.count; i++)
        names[i] = frame_name(profile->arena, profile->functions.all.items[i].name);
    for (size_t i = 0; i < profile->sampler.events.count; i++)
        add_event(&output->pending, profile, i, names);
}
