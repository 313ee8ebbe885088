/* The kernel's sample records, parsed from bytes. Pure: no system call, no allocation. */
#ifndef ENGINES_SAMPLER_RECORD_H
#define ENGINES_SAMPLER_RECORD_H

#include "symbols/image.h"

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The fields that every sample has; struct record_layout adds the optional ones. */
#define RECORD_SAMPLE_TYPE                                                                         \
    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

struct record_layout {
    bool has_period;
    bool has_stack;        /* kernel call chain, user registers and a copy of the user stack */
    size_t register_count; /* bits set in sample_regs_user */
};

enum record_kind {
    RECORD_OTHER,
    RECORD_SAMPLE,
    RECORD_MAP,
    RECORD_NAME,
    RECORD_FORK,
    RECORD_EXIT,
    RECORD_LOST,         /* the ring was full */
    RECORD_LOST_SAMPLES, /* the hardware dropped them */
    RECORD_THROTTLE,
};

/* A view of bytes inside the record, at any alignment. */
struct record_bytes {
    const uint8_t *data;
    size_t size;
};

struct record_sample {
    uint64_t address, period;
    bool in_kernel, in_guest;
    uint64_t register_abi; /* PERF_SAMPLE_REGS_ABI_* */
    struct record_bytes call_chain, registers, stack;
};

struct ring_record {
    enum record_kind kind;
    uint64_t event_id, time;
    uint32_t pid, tid;
    union {
        struct record_sample sample;
        struct mapped_file map;
        struct {
            const char *text;
            bool by_exec;
        } name;
        struct {
            uint32_t pid, tid;
        } parent;
        uint64_t lost;
    };
};

uint64_t record_sample_type(const struct record_layout *layout);

/* Parses one record of exactly `size` bytes, and returns false if it is malformed. Pointers in
 * `record` point into `bytes`. */
bool record_parse(const uint8_t *bytes, size_t size, const struct record_layout *layout,
                  struct ring_record *record);

#endif
