#include "engines/sampler/stacks.h"
#include "support/testing.h"

#include <search.h>

enum {
    PID = 5000000, /* above any that Linux gives */
    ADDRESSES = 64
};

static struct arena arena;
static struct result result;
static struct profile profile;
static struct stacks stacks;

static int begin(void **state)
{
    (void)state;
    result = (struct result){.arena = &arena};
    profile = (struct profile){.result = &result};
    stacks_init(&stacks, &profile);
    return 0;
}

static int end(void **state)
{
    (void)state;
    stacks_close(&stacks);
    arena_free(&arena);
    return 0;
}

static void send(uint32_t pid, struct ring_record record)
{
    record.pid = record.tid = pid;
    processes_update(&stacks.processes, &record);
}

static void map(uint32_t pid, uint64_t start, uint64_t length, uint64_t offset)
{
    send(pid, (struct ring_record){.kind = RECORD_MAP,
                                   .map = {start, length, offset, .path = "//anon"}});
}

/* 0 where nothing is mapped. */
static uint64_t offset_at(uint32_t pid, uint64_t address)
{
    const struct mapping *found = process_mapping(processes_get(&stacks.processes, pid), address);
    return found ? found->file_offset + address - found->start : 0;
}

TEST(a_mapping_replaces_just_what_it_overlaps)
{
    uint64_t seed = 3;
    for (uint32_t pid = PID; pid < PID + 50; pid++) {
        uint64_t expected[ADDRESSES] = {0};
        for (uint64_t step = 1; step <= 30; step++) {
            uint64_t start = random_below(&seed, ADDRESSES);
            uint64_t length = 1 + random_below(&seed, ADDRESSES - start) / 3;
            map(pid, start, length, step * 1000);
            for (uint64_t i = 0; i < length; i++)
                expected[start + i] = step * 1000 + i;
            for (uint64_t address = 0; address < ADDRESSES; address++)
                assert_int_equal(offset_at(pid, address), expected[address]);
        }
    }
}

TEST(fork_copies_the_address_space_and_exec_clears_it)
{
    map(PID, 10, 10, 100);
    send(PID + 1, (struct ring_record){.kind = RECORD_FORK, .parent = {PID, PID}});
    send(PID, (struct ring_record){.kind = RECORD_NAME, .name = {"next", true}});
    assert_int_equal(offset_at(PID, 15), 0);
    assert_int_equal(offset_at(PID + 1, 15), 105);
}

static size_t process_count;

static void count_process(const void *node, VISIT visit, int depth)
{
    (void)node, (void)depth;
    process_count += visit == leaf || visit == postorder;
}

TEST(memory_does_not_grow_with_processes_or_samples)
{
    for (uint32_t pid = PID; pid < PID + 5000; pid++) {
        send(pid, (struct ring_record){.kind = RECORD_NAME, .name = {"short", true}});
        struct ring_record sample = {
            .pid = pid, .tid = pid, .sample = {.address = 7, .in_kernel = true}};
        stacks_add(&stacks, &sample, SKID_NONE);
        stacks_thread(&stacks, &sample);
        send(pid, (struct ring_record){.kind = RECORD_EXIT});
    }
    twalk(stacks.processes.by_pid, count_process);
    assert_int_equal(process_count, EXITED_PROCESSES_KEPT);
    assert_int_equal(profile.nodes.count, 2);
    assert_int_equal(profile.threads.count, SEPARATE_THREADS + 1);
    assert_string_equal(VECTOR_LAST(&profile.threads)->name, "short");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_mapping_replaces_just_what_it_overlaps, begin, end),
        cmocka_unit_test_setup_teardown(fork_copies_the_address_space_and_exec_clears_it, begin,
                                        end),
        cmocka_unit_test_setup_teardown(memory_does_not_grow_with_processes_or_samples, begin, end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
