/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The Valgrind tool behind `tally stat --sim`: start-up, and the life of a process. */
#include "core.h"
#include "counting.h"
#include "instrument.h"
#include "regions.h"
#include "table.h"

#include <pub_tool_libcbase.h>
#include <pub_tool_libcfile.h>
#include <pub_tool_libcprint.h>
#include <pub_tool_libcproc.h>
#include <pub_tool_options.h>
#include <pub_tool_vki.h>
#include <pub_tool_vkiscnums.h>

#include <pub_tool_xarray.h>

#include <pub_tool_clientstate.h>

enum {
    USUAL_TRANSLATION_SIZE = 300
};

static Bool is_exec(UInt number)
{
    return number == __NR_execve || number == __NR_execveat;
}

static Bool is_32_bit(const HChar *path)
{
    static const HChar signature[] = "\177ELF\001";
    HChar start[sizeof signature] = {0};
    const Int fd = VG_(fd_open)(path, VKI_O_RDONLY | VKI_O_NONBLOCK, 0);
    if (fd < 0)
        return False;
    VG_(read)(fd, start, sizeof start - 1);
    VG_(close)(fd);
    return VG_(strcmp)(start, signature) == 0;
}

static void before_system_call(ThreadId thread, UInt number, UWord *arguments, UInt count)
{
    (void)thread;
    (void)count;
    if (number == __NR_execve && is_32_bit((const HChar *)arguments[0]))
        this_process->process.exec_obstacle = EXEC_FOREIGN;
    this_process->kind = is_exec(number) ? TABLE_PROCESS_IN_EXEC : TABLE_PROCESS_IN_SYSTEM_CALL;
}

static Bool installs_fault_handler(UInt number, const UWord *arguments)
{
    if (number != __NR_rt_sigaction || arguments[1] == 0 ||
        (arguments[0] != VKI_SIGSEGV && arguments[0] != VKI_SIGBUS))
        return False;
    const vki_sigaction_toK_t *action = (const vki_sigaction_toK_t *)arguments[1];
    return action->ksa_handler != VKI_SIG_DFL && action->ksa_handler != VKI_SIG_IGN;
}

/* Valgrind refuses what is set-user-ID, has file capabilities or cannot be read. */
static Bool would_run_natively(const HChar *path)
{
    struct vg_stat status;
    return !sr_isError(VG_(stat)(path, &status)) && VKI_S_ISREG(status.mode) &&
           core_may_execute(path);
}

static void after_system_call(ThreadId thread, UInt number, UWord *arguments, UInt count,
                              SysRes result)
{
    (void)thread;
    (void)count;
    if (!sr_isError(result) && installs_fault_handler(number, arguments))
        core_make_faults_precise();
    if (number == __NR_execve && sr_Err(result) == VKI_EACCES &&
        would_run_natively((const HChar *)arguments[0]))
        this_process->process.exec_obstacle = EXEC_PRIVILEGED;
}

static void before_signal_handler(ThreadId thread, Int signal, Bool on_other_stack)
{
    (void)thread;
    (void)on_other_stack;
    if (signal == VKI_SIGILL)
        this_process->process.unknown_instruction_handled = True;
}

static void after_fork_in_child(ThreadId thread)
{
    (void)thread;
    table_enter_forked_child();
    regions_enter_forked_child();
}

static void start(void)
{
    table_open();
    table_rename(this_process, VG_(args_the_exename));
    core_restore_environment();
    counting_start();
    regions_start();
}

static IRSB *instrument(VgCallbackClosure *closure, IRSB *block, const VexGuestLayout *layout,
                        const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
                        IRType host_word)
{
    (void)closure;
    (void)extents;
    (void)host;
    (void)guest_word;
    (void)host_word;
    return instrument_block(block, layout);
}

static void finish(Int exit_status)
{
    (void)exit_status;
    this_process->kind = TABLE_PROCESS_ENDED;
}

static void print_usage(void)
{
    VG_(printf)("    (run this tool through `tally stat --sim`)\n");
}

static void register_tool(void)
{
    VG_(details_name)("Tally");
    VG_(details_version)(NULL);
    VG_(details_description)("totals of instructions, branches and cache misses");
    VG_(details_copyright_author)("Licensed under the GNU GPL, version 2 or later.");
    VG_(details_bug_reports_to)("the Tally project");
    VG_(details_avg_translation_sizeB)(USUAL_TRANSLATION_SIZE);

    /*
     * Only a fault handler can see registers in the middle of a block, so until the program
     * installs one they need not be kept current. Generated code always has one behind it.
     */
    VG_(clo_px_file_backed) = VexRegUpdSpAtMemAccess;
    VG_(clo_vex_control).iropt_register_updates_default = VexRegUpdAllregsAtMemAccess;

    VG_(basic_tool_funcs)(start, instrument, finish);
    VG_(needs_command_line_options)(table_take_option, print_usage, print_usage);
    VG_(needs_syscall_wrapper)(before_system_call, after_system_call);
    VG_(needs_client_requests)(regions_take_request);
    VG_(track_pre_thread_first_insn)(core_align_stack);
    VG_(track_pre_deliver_signal)(before_signal_handler);
    VG_(atfork)(NULL, NULL, after_fork_in_child);
}

VG_DETERMINE_INTERFACE_VERSION(register_tool)
