/* Small pieces of work whose counts are known. */
#ifndef DOCTOR_KERNELS_H
#define DOCTOR_KERNELS_H

#include <stddef.h>
#include <stdint.h>

struct kernel {
    const char *event; /* NULL for a breakpoint on kernel_watched */
    const char *work;
    void (*run)(uint64_t rounds);
    uint64_t rounds;
    double each;      /* the count of one round */
    double low, high; /* as shares of the expected count */
};

/* Ends with a zeroed item. */
extern const struct kernel kernels[];
extern volatile uint64_t kernel_watched;

#endif
