/* What the guest believes about its signals. The kernel only ever calls the simulator's handler. */
#ifndef SIM_LINUX_SIGNAL_STATE_H
#define SIM_LINUX_SIGNAL_STATE_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#define SIGNAL_BIT(number) (1ULL << ((number)-1))
/* The simulator needs to see every fault, so these are blocked only in the guest's belief. */
#define FAULT_SIGNALS                                                                              \
    (SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGFPE) |          \
     SIGNAL_BIT(SIGSEGV))

enum {
    SIGNAL_COUNT = 64,
    /* One for each of FAULT_SIGNALS. Once another signal is caught, the rest are blocked. */
    CAUGHT_SLOTS = 6,
};

/* As the kernel has it. */
struct signal_action {
    uint64_t handler, flags, restorer, mask;
};

struct fault_details {
    uint64_t error, trap, address;
};

/* A signal that waits for the guest to be between two instructions. */
struct caught_signal {
    siginfo_t info; /* with a si_signo of 0 if there is none */
    bool is_fault;
    struct fault_details details;
};

struct thread_signals {
    uint64_t mask;
    bool has_wait_mask; /* of a call such as sigsuspend, which a signal has just ended */
    uint64_t wait_mask;
    stack_t alternate_stack;
    struct caught_signal caught[CAUGHT_SLOTS];
};

#endif
