#ifndef SIM_LINUX_CLONE_H
#define SIM_LINUX_CLONE_H

#include "linux/thread.h"

/* Carries out fork, vfork, clone or clone3. Call with signals blocked, and past the instruction. */
long clone_task(struct thread *thread, long number, const uint64_t *arguments);

#endif
