#include "import/built_in.h"

#include "base/file.h"

/* A generated file, as its readers see it. */
struct generated {
    const char *name;
    struct draft_list drafts;
    string_list lines; /* one for each draft */
    size_t cost;       /* the lines that a reader goes through, inherited ones included */
};

typedef VECTOR(struct generated) generated_list;

static int write_file(const char *path, struct buffer *text, tally_error *error)
{
    if (file_replace(path, text_of(buffer_string(text))))
        return FAIL(error, errno, "cannot write %s: %s", path, strerror(errno));
    return 0;
}

/* Counts the lines that turn `base` into `file`, and writes them if there is a `text`. */
static size_t difference(const struct generated *base, const struct generated *file,
                         struct buffer *text)
{
    size_t count = 0;
    VECTOR_EACH (draft, &base->drafts.records) {
        if (draft_find(&file->drafts, draft->kind, text_of(draft->name)))
            continue;
        count++;
        if (text)
            buffer_format(text, "drop %s\n", draft->name);
    }
    for (size_t i = 0; i < file->lines.count; i++) {
        const struct draft_record *draft = &file->drafts.records.items[i];
        const struct draft_record *inherited =
            draft_find(&base->drafts, draft->kind, text_of(draft->name));
        if (inherited && strcmp(base->lines.items[inherited - base->drafts.records.items],
                                file->lines.items[i]) == 0)
            continue;
        count++;
        if (text)
            buffer_add(text, file->lines.items[i]);
    }
    return count;
}

/* Only events can be dropped. */
static bool can_inherit(const struct generated *base, const struct generated *file)
{
    VECTOR_EACH (draft, &base->drafts.records)
        if (strcmp(draft->kind, "event") != 0 &&
            !draft_find(&file->drafts, draft->kind, text_of(draft->name)))
            return false;
    return true;
}

/* The base must save a third of the file, and may at most double the reading at each start. */
static const struct generated *best_base(const generated_list *earlier,
                                         const struct generated *file)
{
    static const struct generated nothing = {0};
    const struct generated *best = &nothing;
    size_t fewest = file->lines.count * 2 / 3;
    VECTOR_EACH (base, earlier) {
        size_t count = difference(base, file, NULL);
        if (count < fewest && base->cost + count <= 2 * file->lines.count &&
            can_inherit(base, file)) {
            best = base;
            fewest = count;
        }
    }
    return best;
}

static int write_core(const struct conversion *core, const char *folder, generated_list *earlier,
                      tally_error *error)
{
    struct arena *arena = core->arena;
    struct generated file = {.name = core->name, .drafts = core->drafts};
    VECTOR_EACH (draft, &file.drafts.records) {
        struct buffer line = {.arena = arena};
        draft_write(draft, &line);
        VECTOR_PUSH(arena, &file.lines, buffer_string(&line));
    }
    const struct generated *base = best_base(earlier, &file);
    struct buffer text = {.arena = arena};
    buffer_add(&text,
               "# Generated from Linux's pmu-events by 'make catalog'. Correct it in cores/.\n");
    if (base->name)
        buffer_format(&text, "use events/%s\n", base->name);
    file.cost = base->cost + difference(base, &file, &text);
    VECTOR_PUSH(arena, earlier, file);
    draft_postpone_bulk(&text);
    return write_file(arena_format(arena, "%s/events/%s.tally", folder, core->name), &text, error);
}

/* Copies cpus.tally up to the end of the CPU's ids, and adds those of the table that no CPU has. */
static int add_ids(struct import *import, const struct source_table *table,
                   const struct record *cpu, const char **copied, struct buffer *cpus,
                   tally_error *error)
{
    struct text match = {cpu->body.start, 0};
    record_attribute(cpu, "match", &match);
    string_list ids = {0};
    VECTOR_EACH (id, &table->ids) {
        struct record owner;
        if (catalog_cpu_matching(import->catalog, text_of(*id), &owner, error))
            return -1;
        if (!table->is_catch_all && !model_has_table(&owner, table))
            VECTOR_PUSH(import->arena, &ids, *id);
    }
    const char *end = match.start + match.length;
    buffer_add_text(cpus, (struct text){*copied, (size_t)(end - *copied)});
    if (ids.count)
        buffer_add(cpus, match.length ? "," : " match=");
    model_format_ids(&ids, cpus);
    *copied = end;
    return 0;
}

static int convert_tables(struct import *import, model_list *models, struct buffer *text,
                          tally_error *error)
{
    record_list cpus = {0};
    if (catalog_cpus(import->catalog, import->arena, &cpus, error))
        return -1;
    const char *copied = NULL;
    VECTOR_EACH (cpu, &cpus) {
        struct text name;
        if (!record_attribute(cpu, "table", &name))
            continue;
        const struct source_table *table = source_table_named(&import->source, name);
        if (!table)
            return RECORD_FAIL(cpu, error, "the folder has no table %.*s", TEXT_ARGUMENT(name));
        copied = copied ? copied : cpu->file->start;
        if (model_of_cpu(import, table, cpu, models, error) ||
            add_ids(import, table, cpu, &copied, text, error))
            return -1;
    }
    buffer_add(text, copied ? copied : "");
    return 0;
}

int built_in_generate(struct import *import, const char *folder, model_list *models,
                      tally_error *error)
{
    struct buffer cpus = {.arena = import->arena};
    generated_list files = {0};
    import->facts_only = true;
    if (convert_tables(import, models, &cpus, error))
        return -1;
    VECTOR_EACH (model, models)
        VECTOR_EACH (core, &model->cores)
            if (write_core(core, folder, &files, error))
                return -1;
    return write_file(arena_format(import->arena, "%s/cpus.tally", folder), &cpus, error);
}
