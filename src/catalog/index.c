#include "catalog/index.h"

#include "catalog/syntax.h"

enum {
    RECORD_LIMIT = 4000000,
    USE_LIMIT = 10000
};

static uint32_t hash_name(struct text name)
{
    return (uint32_t)hash_bytes(name.start, name.length, true);
}

int index_add_file(struct catalog_cpu *cpu, struct arena *arena, const struct embedded_file *file,
                   uint16_t *number, tally_error *error)
{
    if (cpu->files.count == USE_LIMIT)
        return FAIL(error, E2BIG, "%s: %s is over the limit of %d use and extend records",
                    file->name, cpu->name, USE_LIMIT);
    *number = (uint16_t)cpu->files.count;
    return VECTOR_PUSH(arena, &cpu->files, file) ? 0 : FAIL_NO_MEMORY(error);
}

int index_add(struct catalog_cpu *cpu, struct arena *arena, const struct record *record,
              uint16_t file, tally_error *error)
{
    size_t name_offset = (size_t)(record->name.start - record->kind.start);
    if (name_offset > UINT8_MAX)
        return RECORD_FAIL(record, error, "the name must start in the first %d columns", UINT8_MAX);
    if (cpu->entries.count == RECORD_LIMIT)
        return RECORD_FAIL(record, error, "%s is over the limit of %d records", cpu->name,
                           RECORD_LIMIT);
    if (cpu->entries.count == cpu->entries.capacity && !VECTOR_RESERVE(arena, &cpu->entries, 1024))
        return FAIL_NO_MEMORY(error);
    cpu->entries.items[cpu->entries.count++] =
        (struct index_entry){record->kind.start, hash_name(record->name), file,
                             (uint8_t)record->kind.length, (uint8_t)name_offset};
    return 0;
}

static bool same_letters(const char *start, struct text text)
{
    return memcmp(start, text.start, text.length) == 0 ||
           text_same_name((struct text){start, text.length}, text);
}

static inline bool has_kind(const struct index_entry *entry, struct text kind)
{
    return entry->kind_length == kind.length && entry->start &&
           ascii_lower(entry->start[0]) == ascii_lower(kind.start[0]) &&
           same_letters(entry->start, kind);
}

static bool has_name(const struct catalog_cpu *cpu, const struct index_entry *entry,
                     struct text name)
{
    const char *start = entry->start + entry->name_offset;
    size_t room = (size_t)(cpu->files.items[entry->file]->end - start);
    return room >= name.length && same_letters(start, name) &&
           (room == name.length || (unsigned char)start[name.length] <= ' ');
}

static struct index_entry *find(const struct catalog_cpu *cpu, struct text kind, struct text name,
                                uint32_t hash)
{
    for (size_t i = hash; cpu->slots[i & cpu->slot_mask]; i++) {
        struct index_entry *entry = &cpu->entries.items[cpu->slots[i & cpu->slot_mask] - 1];
        if (entry->hash == hash && has_kind(entry, kind) && has_name(cpu, entry, name))
            return entry;
    }
    return NULL;
}

struct record catalog_record(const struct catalog_cpu *cpu, size_t index)
{
    const struct index_entry *entry = &cpu->entries.items[index];
    const struct embedded_file *file = cpu->files.items[entry->file];
    struct text rest = {entry->start, (size_t)(file->end - entry->start)};
    struct record record = {0};
    record_take(&rest, file, &record);
    return record;
}

static void drop(struct catalog_cpu *cpu, size_t index)
{
    static const char *const droppable[] = {"event", "alias", "metric", "group", "field"};
    struct text name = catalog_record(cpu, index).name;
    for (size_t i = 0; i < COUNT_OF(droppable); i++) {
        struct index_entry *entry = find(cpu, text_of(droppable[i]), name, hash_name(name));
        if (entry)
            entry->start = NULL;
    }
    cpu->entries.items[index].start = NULL;
}

/* A replacement moves into the old record's place, which keeps the order of first appearance. */
static void insert(struct catalog_cpu *cpu, size_t index)
{
    struct index_entry *entry = &cpu->entries.items[index];
    size_t i = entry->hash;
    for (; cpu->slots[i & cpu->slot_mask]; i++) {
        struct index_entry *old = &cpu->entries.items[cpu->slots[i & cpu->slot_mask] - 1];
        if (old->hash == entry->hash &&
            has_kind(old, (struct text){entry->start, entry->kind_length}) &&
            has_name(cpu, old, catalog_record(cpu, index).name)) {
            *old = *entry;
            entry->start = NULL;
            return;
        }
    }
    cpu->slots[i & cpu->slot_mask] = (uint32_t)index + 1;
}

int index_finish(struct catalog_cpu *cpu, struct arena *arena, tally_error *error)
{
    size_t size = 16;
    while (size < cpu->entries.count * 3 / 2)
        size *= 2;
    cpu->slots = ARENA_NEW(arena, uint32_t, size);
    if (!cpu->slots)
        return FAIL_NO_MEMORY(error);
    cpu->slot_mask = size - 1;
    for (size_t i = 0; i < cpu->entries.count; i++) {
        if (has_kind(&cpu->entries.items[i], text_of("drop")))
            drop(cpu, i);
        else
            insert(cpu, i);
    }
    return 0;
}

const char *catalog_cpu_name(const struct catalog_cpu *cpu)
{
    return cpu->name;
}

const struct record *catalog_cpu_record(const struct catalog_cpu *cpu)
{
    return &cpu->record;
}

size_t catalog_size(const struct catalog_cpu *cpu)
{
    return cpu->entries.count;
}

size_t catalog_index(const struct catalog_cpu *cpu, const char *kind, struct text name)
{
    if (!name.length)
        return NO_INDEX;
    const struct index_entry *entry = find(cpu, text_of(kind), name, hash_name(name));
    return entry ? (size_t)(entry - cpu->entries.items) : NO_INDEX;
}

int index_list_kind(const struct catalog_cpu *cpu, const char *kind, struct arena *arena,
                    record_list *records, tally_error *error)
{
    struct text wanted = text_of(kind);
    for (size_t i = 0; i < cpu->entries.count; i++)
        if (has_kind(&cpu->entries.items[i], wanted) &&
            !VECTOR_PUSH(arena, records, catalog_record(cpu, i)))
            return FAIL_NO_MEMORY(error);
    return 0;
}
