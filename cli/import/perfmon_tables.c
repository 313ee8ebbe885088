/* Intel's perfmon repository: mapfile.csv names each JSON file of each CPU id. */
#include "import/entry.h"
#include "import/mapfile.h"
#include "import/perfmon_metric.h"

#include <ctype.h>

static const char *core_pmu_of(const char *role)
{
    for (const struct core_role *known = core_roles; known->pmu; known++)
        if (text_is(text_of(role), known->role))
            return known->pmu;
    return NULL;
}

static void set_number(json_t *entry, const char *key, uint64_t number)
{
    json_object_set_new(entry, key, json_integer((json_int_t)number));
}

/* Linux gives fixed uncore counters the code 0xff, and has one wide umask. */
static int adapt_uncore(json_t *entry, tally_error *error)
{
    uint64_t umask, extension, ports, classes, filter;
    if (entry_number(entry, "UMask", &umask, error) ||
        entry_number(entry, "UMaskExt", &extension, error) ||
        entry_number(entry, "PortMask", &ports, error) ||
        entry_number(entry, "FCMask", &classes, error) ||
        entry_number(entry, "FILTER_VALUE", &filter, error))
        return -1;
    /* Where there are port and class masks, the extension repeats them. */
    set_number(entry, "UMask", ports || classes ? umask : umask | extension << 8);
    if (filter && text_contains(text_of(entry_string(entry, "Filter")), "Filter1"))
        set_number(entry, "Config1", filter << 32);
    else if (filter)
        entry_set(entry, "Unsupported", "events with a filter that Linux does not name");
    if (text_is(text_of(entry_string(entry, "Counter")), "fixed")) {
        set_number(entry, "EventCode", 0xff);
        set_number(entry, "UMask", 0);
    }
    if (text_is(text_of(entry_string(entry, "CounterType")), "freerun"))
        entry_set(entry, "Unsupported", "free-running counters, which sysfs names");
    if (text_is(text_of(entry_string(entry, "Unit")), "NCU"))
        entry_set(entry, "Unit", "CLOCK");
    json_object_del(entry, "UMaskExt");
    json_object_del(entry, "Filter");
    return 0;
}

static int adapt_list(json_t *list, const struct source_file *file, tally_error *error)
{
    if (entry_check_list(list, file->path, error))
        return -1;
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *entry = json_array_get(list, i);
        if (json_object_get(entry, "Formula"))
            perfmon_metric_adapt(entry, list);
        else if (json_object_get(entry, "Unit") && adapt_uncore(entry, error))
            return -1;
        if (file->core_pmu)
            entry_set(entry, "Unit", file->core_pmu);
    }
    return 0;
}

static int read_table(const struct source_table *table, json_t *entries, tally_error *error)
{
    VECTOR_EACH (file, &table->files) {
        json_t *document = entry_read_json(file->path, error);
        if (!document)
            return -1;
        json_t *list = json_is_array(document) ? document : json_object_get(document, "Events");
        if (!list)
            list = json_object_get(document, "Metrics");
        int result = adapt_list(list, file, error);
        json_array_extend(entries, list);
        json_decref(document);
        if (result)
            return -1;
    }
    return 0;
}

static bool is_wanted(const struct mapfile_row *row)
{
    static const char *const types[] = {"core", "hybridcore", "uncore", "uncore experimental",
                                        "metrics"};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (text_is(text_of(row->type), types[i]))
            return true;
    return false;
}

static bool has_known_role(const struct mapfile_row *row)
{
    return core_pmu_of(row->role) || (!*row->role && !text_is(text_of(row->type), "hybridcore"));
}

static bool same_files(const source_file_list *left, const source_file_list *right)
{
    for (size_t i = 0; i < left->count && i < right->count; i++)
        if (strcmp(left->items[i].path, right->items[i].path) != 0)
            return false;
    return left->count == right->count;
}

/* "arrowlake" for .../arrowlake_skymont_core.json, and "arrowlake-c6" for a second such table. */
static const char *table_name(const struct import_source *source, struct arena *arena,
                              const char *path, const char *pattern)
{
    const char *file = strrchr(path, '/') + 1, *model = strrchr(pattern, '-');
    char *name = arena_copy(arena, file, strcspn(file, "_."));
    if (model && source_table_named(source, text_of(name)))
        name = arena_format(arena, "%s%s", name, model);
    for (char *letter = name; *letter; letter++)
        *letter = isalnum((unsigned char)*letter) ? ascii_lower(*letter) : '-';
    return name;
}

/* The table with the files of all rows that have this pattern; NULL if they have none. */
static struct source_table *table_for(struct import_source *source, struct arena *arena,
                                      const struct mapfile *mapfile, const char *pattern)
{
    source_file_list files = {0};
    VECTOR_EACH (row, &mapfile->rows)
        if (strcmp(row->pattern, pattern) == 0 && is_wanted(row) && has_known_role(row) &&
            row->is_present)
            VECTOR_PUSH(arena, &files, (struct source_file){row->path, core_pmu_of(row->role)});
    if (!files.count)
        return NULL;
    VECTOR_EACH (table, &source->tables)
        if (same_files(&table->files, &files))
            return table;
    const char *name = table_name(source, arena, files.items[0].path, pattern);
    VECTOR_PUSH(arena, &source->tables, (struct source_table){.name = name, .files = files});
    return VECTOR_LAST(&source->tables);
}

int perfmon_tables_list(struct import_source *source, struct arena *arena, const char *folder,
                        tally_error *error)
{
    struct mapfile mapfile;
    if (mapfile_read(&mapfile, arena, folder, error))
        return -1;
    source->name = "perfmon";
    source->read = read_table;
    VECTOR_EACH (row, &mapfile.rows) {
        struct text path = text_of(row->path);
        if (!text_take_suffix(&path, ".json") || !is_wanted(row) ||
            !mapfile_has_path(row, source, arena))
            continue;
        if (!has_known_role(row)) {
            VECTOR_PUSH(arena, &source->unknown_roles, row->path);
            continue;
        }
        struct source_table *table = table_for(source, arena, &mapfile, row->pattern);
        if (table && mapfile_claim_ids(&mapfile, arena, row, table, error))
            return -1;
    }
    return 0;
}
