/* /dev/cpu/N/msr. Every write of the back end passes the allowlist here. */
#ifndef BACKEND_MSR_DEVICE_H
#define BACKEND_MSR_DEVICE_H

#include "host/host.h"

struct msr_device {
    int cpu, descriptor;
};

/* What comes before /dev/cpu and /run/tally: TALLY_MSR_ROOT, or nothing. */
const char *device_root(void);

/* Fails, naming the obstacle, unless writes would be allowed. Writes nothing. */
int device_open(struct msr_device *device, struct host *host, int cpu, tally_error *error);
void device_close(struct msr_device *device);

/* Fails unless the register belongs to a counter and `bits` asks for no interrupt. */
int device_check_allowed(uint32_t address, uint64_t bits, tally_error *error);

/* With no `error`, these are safe in a signal handler. ENXIO means that the CPU is offline. */
int device_read(const struct msr_device *device, uint32_t address, uint64_t *value,
                tally_error *error);
int device_write(const struct msr_device *device, uint32_t address, uint64_t value,
                 tally_error *error);

#endif
