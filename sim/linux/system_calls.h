#ifndef SIM_LINUX_SYSTEM_CALLS_H
#define SIM_LINUX_SYSTEM_CALLS_H

#include "linux/thread.h"

/*
 * Makes the call at which the guest stands, in an instruction of that length. Most go to the kernel
 * as they are. If a signal comes first, the guest stays where it is.
 */
void system_call(struct thread *thread, unsigned length);

#endif
