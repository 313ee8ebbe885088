#ifndef SIM_CODE_DISPATCH_H
#define SIM_CODE_DISPATCH_H

#include "linux/thread.h"

/* Runs the guest's thread until it ends. */
_Noreturn void dispatch(struct thread *thread);

#endif
