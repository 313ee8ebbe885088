// SPDX-License-Identifier: MIT
/* Emulates the undefined opcodes that trap.h makes. */
#include "model.h"

#include <linux/kdebug.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include <asm/trapnr.h>

enum {
    RDMSR = 0x040f,
    WRMSR = 0x0a0f,
    CPUID = 0x0c0f,
    RDPMC = 0x330f
};

static bool execute(u16 code, struct pt_regs *regs)
{
    struct thread *thread = enter();
    u64 value = regs->dx << 32 | (u32)regs->ax;
    bool done = true;
    if (code == CPUID)
        identify(thread, regs);
    else if (code == RDPMC)
        done = read_pmc(thread, regs->cx, &value);
    else
        done = access_msr(thread, regs->cx, &value, code == WRMSR);
    leave(thread);
    if (done && (code == RDMSR || code == RDPMC))
        regs->ax = (u32)value, regs->dx = value >> 32;
    return done;
}

static int emulate(struct notifier_block *block, unsigned long reason, void *data)
{
    struct die_args *trap = data;
    struct pt_regs *regs = trap->regs;
    u16 code;
    if (reason != DIE_TRAP || trap->trapnr != X86_TRAP_UD)
        return NOTIFY_DONE;
    if (!user_mode(regs))
        code = *(u16 *)regs->ip;
    else if (copy_from_user_nofault(&code, (void __user *)regs->ip, sizeof code))
        return NOTIFY_DONE;
    if (code != CPUID && code != RDPMC && (user_mode(regs) || (code != RDMSR && code != WRMSR)))
        return NOTIFY_DONE;

    if (execute(code, regs))
        regs->ip += sizeof code;
    else if (user_mode(regs))
        force_sig(SIGSEGV);
    else
        return NOTIFY_DONE; /* the kernel's exception table takes over, as after a real fault */
    return NOTIFY_STOP;
}

int __init start_traps(void)
{
    static struct notifier_block notifier = {.notifier_call = emulate};
    return register_die_notifier(&notifier);
}
