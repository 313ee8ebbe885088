#include "engines/sampler/record.h"

#include <string.h>
#include <sys/sysmacros.h>

/* Every record but a sample ends with pid, tid, time and the event's id. */
enum {
    TRAILER_SIZE = 24
};

struct cursor {
    const uint8_t *next;
    size_t left;
    bool overrun;
};

static inline struct record_bytes take_array(struct cursor *cursor, uint64_t count,
                                             size_t item_size)
{
    if (count > cursor->left / item_size) {
        cursor->overrun = true;
        return (struct record_bytes){0};
    }
    struct record_bytes bytes = {cursor->next, count * item_size};
    cursor->next += bytes.size;
    cursor->left -= bytes.size;
    return bytes;
}

static inline void take(struct cursor *cursor, void *value, size_t size)
{
    struct record_bytes bytes = take_array(cursor, size, 1);
    if (bytes.data)
        memcpy(value, bytes.data, size);
}

static uint64_t take_u64(struct cursor *cursor)
{
    uint64_t value = 0;
    take(cursor, &value, sizeof value);
    return value;
}

static uint32_t take_u32(struct cursor *cursor)
{
    uint32_t value = 0;
    take(cursor, &value, sizeof value);
    return value;
}

static const char *take_last_string(struct cursor *cursor)
{
    if (!memchr(cursor->next, 0, cursor->left))
        cursor->overrun = true;
    return (const char *)cursor->next;
}

static void parse_stack(struct cursor *cursor, size_t register_count, struct record_sample *sample)
{
    sample->call_chain = take_array(cursor, take_u64(cursor), sizeof(uint64_t));
    sample->register_abi = take_u64(cursor);
    if (sample->register_abi != PERF_SAMPLE_REGS_ABI_NONE)
        sample->registers = take_array(cursor, register_count, sizeof(uint64_t));
    sample->stack = take_array(cursor, take_u64(cursor), 1);
    if (sample->stack.size == 0)
        return;
    uint64_t copied = take_u64(cursor);
    if (copied > sample->stack.size)
        cursor->overrun = true;
    else
        sample->stack.size = copied;
}

static void parse_sample(struct cursor *cursor, uint16_t misc, const struct record_layout *layout,
                         struct ring_record *record)
{
    unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
    record->kind = RECORD_SAMPLE;
    record->sample = (struct record_sample){
        .in_kernel = mode == PERF_RECORD_MISC_KERNEL || mode == PERF_RECORD_MISC_HYPERVISOR,
        .in_guest = mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER,
    };
    record->event_id = take_u64(cursor);
    record->sample.address = take_u64(cursor);
    record->pid = take_u32(cursor);
    record->tid = take_u32(cursor);
    record->time = take_u64(cursor);
    if (layout->has_period)
        record->sample.period = take_u64(cursor);
    if (layout->has_stack)
        parse_stack(cursor, layout->register_count, &record->sample);
}

static void parse_trailer(struct cursor *cursor, struct ring_record *record)
{
    if (cursor->left < TRAILER_SIZE) {
        cursor->overrun = true;
        return;
    }
    cursor->left -= TRAILER_SIZE;
    struct cursor trailer = {cursor->next + cursor->left, TRAILER_SIZE, false};
    record->pid = take_u32(&trailer);
    record->tid = take_u32(&trailer);
    record->time = take_u64(&trailer);
    record->event_id = take_u64(&trailer);
}

static void parse_map(struct cursor *cursor, struct ring_record *record)
{
    record->kind = RECORD_MAP;
    record->pid = take_u32(cursor);
    record->tid = take_u32(cursor);
    record->map.start = take_u64(cursor);
    record->map.length = take_u64(cursor);
    record->map.file_offset = take_u64(cursor);
    uint32_t device_major = take_u32(cursor);
    uint32_t device_minor = take_u32(cursor);
    record->map.device = makedev(device_major, device_minor);
    record->map.inode = take_u64(cursor);
    take_array(cursor, 2, sizeof(uint64_t)); /* inode generation; protection and flags */
    record->map.path = take_last_string(cursor);
    if (record->map.length == 0 || record->map.length > UINT64_MAX - record->map.start)
        cursor->overrun = true;
}

static void parse_name(struct cursor *cursor, uint16_t misc, struct ring_record *record)
{
    record->kind = RECORD_NAME;
    record->pid = take_u32(cursor);
    record->tid = take_u32(cursor);
    record->name.text = take_last_string(cursor);
    record->name.by_exec = misc & PERF_RECORD_MISC_COMM_EXEC;
}

static void parse_task(struct cursor *cursor, enum record_kind kind, struct ring_record *record)
{
    record->kind = kind;
    record->pid = take_u32(cursor);
    record->parent.pid = take_u32(cursor);
    record->tid = take_u32(cursor);
    record->parent.tid = take_u32(cursor);
}

static void parse_side_record(struct cursor *cursor, const struct perf_event_header *header,
                              struct ring_record *record)
{
    parse_trailer(cursor, record);
    switch (header->type) {
    case PERF_RECORD_MMAP2:
        parse_map(cursor, record);
        break;
    case PERF_RECORD_COMM:
        parse_name(cursor, header->misc, record);
        break;
    case PERF_RECORD_FORK:
        parse_task(cursor, RECORD_FORK, record);
        break;
    case PERF_RECORD_EXIT:
        parse_task(cursor, RECORD_EXIT, record);
        break;
    case PERF_RECORD_LOST:
        record->kind = RECORD_LOST;
        record->event_id = take_u64(cursor);
        record->lost = take_u64(cursor);
        break;
    case PERF_RECORD_LOST_SAMPLES:
        record->kind = RECORD_LOST_SAMPLES;
        record->lost = take_u64(cursor);
        break;
    case PERF_RECORD_THROTTLE:
        record->kind = RECORD_THROTTLE;
        break;
    default:
        break;
    }
}

uint64_t record_sample_type(const struct record_layout *layout)
{
    uint64_t type = RECORD_SAMPLE_TYPE;
    if (layout->has_period)
        type |= PERF_SAMPLE_PERIOD;
    if (layout->has_stack)
        type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    return type;
}

bool record_parse(const uint8_t *bytes, size_t size, const struct record_layout *layout,
                  struct ring_record *record)
{
    struct cursor cursor = {bytes, size, false};
    struct perf_event_header header = {0};
    *record = (struct ring_record){.kind = RECORD_OTHER};
    take(&cursor, &header, sizeof header);
    if (cursor.overrun || header.size != size)
        return false;
    if (header.type == PERF_RECORD_SAMPLE)
        parse_sample(&cursor, header.misc, layout, record);
    else
        parse_side_record(&cursor, &header, record);
    return !cursor.overrun;
}
