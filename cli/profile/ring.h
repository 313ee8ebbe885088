/* The buffers that the kernel writes samples into, one a CPU, read in order of time. */
#ifndef PROFILE_RING_H
#define PROFILE_RING_H

#include "profile/record.h"

struct ring {
    struct perf_event_mmap_page *control;
    const uint8_t *data;
    size_t size; /* of data, a power of two */
    uint64_t head, tail;
    uint64_t next_time; /* of the record at tail */
};

typedef void ring_handler(void *context, const struct ring_record *record);

/* Returns 0, or an errno value. */
int ring_map(struct ring *ring, int descriptor, size_t size);
void ring_unmap(struct ring *ring);

/* Hands over the records of all rings, oldest first, and returns how many were malformed.
 * Records that arrive meanwhile wait for the next call. */
size_t rings_drain(struct ring *rings, size_t count, const struct record_layout *layout,
                   ring_handler *handle, void *context);

#endif
