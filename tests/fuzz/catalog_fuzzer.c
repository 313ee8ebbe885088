/* A user's catalog file that defines the CPU "mine"; after a "~", the file "parts/more". */
#include "fuzz.h"

enum {
    RECORDS_USED = 6 /* of each kind, from the end, where the user's are */
};

static void use_records(struct machine *machine, struct catalog_cpu *cpu, const char *kind,
                        bool are_events)
{
    struct arena arena = {0};
    record_list records = {0};
    catalog_list(cpu, kind, &arena, &records, NULL);
    for (size_t i = 1; i <= records.count && i <= RECORDS_USED; i++) {
        const struct record *record = &records.items[records.count - i];
        record_description(record);
        select_and_use(machine, are_events ? record->name : text_of(""),
                       are_events ? text_of("") : record->name);
    }
    arena_free(&arena);
}

static struct embedded_file take_file(struct arena *arena, struct text *input, const char *name)
{
    struct text contents = text_of("");
    text_split(input, '~', &contents);
    const char *copy = arena_copy(arena, contents.start, contents.length);
    return (struct embedded_file){name, copy, copy + contents.length};
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct arena arena = {0};
    struct text input = {(const char *)bytes, size};
    struct embedded_file files[3] = {0};
    files[0] = take_file(&arena, &input, "mine.tally");
    files[1] = take_file(&arena, &input, "parts/more.tally");
    tally_error error = {0};
    struct catalog *catalog = catalog_open(files, &error);
    struct machine *machine = catalog ? machine_open_with(catalog, NULL, "mine", &error) : NULL;
    const core_type_list *cores = machine ? machine_core_types(machine, &error) : NULL;
    REQUIRE(cores || *error.message);
    if (cores) {
        use_records(machine, cores->items[0].cpu, "event", true);
        use_records(machine, cores->items[0].cpu, "alias", true);
        use_records(machine, cores->items[0].cpu, "metric", false);
        use_records(machine, cores->items[0].cpu, "group", false);
    }
    if (machine)
        machine_close(machine);
    arena_free(&arena);
    return 0;
}
