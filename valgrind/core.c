/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "core.h"

#include "decode.h"
#include "instrument.h"

#include <pub_tool_libcbase.h>
#include <pub_tool_libcfile.h>
#include <pub_tool_libcproc.h>
#include <pub_tool_machine.h>
#include <pub_tool_options.h>
#include <pub_tool_tooliface.h>
#include <pub_tool_vki.h>
#include <pub_tool_vkiscnums.h>

extern UWord *VG_(client_auxv);
extern VexControl vex_control;
void VG_(set_SP)(ThreadId thread, Addr pointer);
Int VG_(access)(const HChar *path, Bool read, Bool write, Bool execute);
Int VG_(safe_fd)(Int fd);
Int VG_(fcntl)(Int fd, Int command, Addr argument);
SysRes VG_(am_shared_mmap_file_float_valgrind)(SizeT size, UInt protection, Int fd, Off64T offset);
void VG_(discard_translations)(Addr start, ULong range, const HChar *who);

Int core_hide_fd(Int fd)
{
    const Int hidden = VG_(safe_fd)(fd);
    VG_(fcntl)(hidden, VKI_F_SETFD, 0);
    return hidden;
}

void *core_map_shared(Int fd, SizeT size)
{
    const SysRes mapped = VG_(am_shared_mmap_file_float_valgrind)(
        VG_PGROUNDUP(size), VKI_PROT_READ | VKI_PROT_WRITE, fd, 0);
    return sr_isError(mapped) ? NULL : (void *)sr_Res(mapped);
}

Bool core_may_execute(const HChar *path)
{
    return VG_(access)(path, False, False, True) == 0;
}

static HChar **find_variable(const HChar *prefix)
{
    for (HChar **variable = VG_(client_envp); *variable != NULL; variable++) {
        if (VG_(strncmp)(*variable, prefix, VG_(strlen)(prefix)) == 0)
            return variable;
    }
    return NULL;
}

/* The stack starts with the arguments' count and pointers, the environment's, and the auxiliary
 * vector. */
static Addr end_of_vectors(void)
{
    UWord *last = VG_(client_auxv);
    while (last[0] != 0)
        last += 2;
    return (Addr)(last + 2);
}

/* The auxiliary vector must start right after the environment, so it moves down too. */
static void remove_variable(HChar **variable)
{
    VG_(memmove)((void *)variable, (void *)(variable + 1), end_of_vectors() - (Addr)(variable + 1));
    VG_(client_auxv)--;
}

void core_restore_environment(void)
{
    HChar **preload = find_variable("LD_PRELOAD=");
    const HChar *users_part = VG_(strchr)(*preload, ':');
    if (users_part != NULL) {
        VG_(memmove)(VG_(strchr)(*preload, '=') + 1, users_part + 1, VG_(strlen)(users_part));
    } else {
        remove_variable(preload);
    }
    HChar **library = find_variable("VALGRIND_LIB=");
    if (library != NULL)
        remove_variable(library);
}

void core_align_stack(ThreadId thread)
{
    static Bool is_aligned;
    if (is_aligned)
        return;
    is_aligned = True;
    const Addr old = VG_(get_SP)(thread), aligned = VG_PGROUNDDN(old);
    VG_(memmove)((void *)aligned, (void *)old, end_of_vectors() - old);
    VG_(client_envp) -= (old - aligned) / sizeof(UWord);
    VG_(client_auxv) -= (old - aligned) / sizeof(UWord);
    VG_(set_SP)(thread, aligned);
}

void core_make_faults_precise(void)
{
    if (VG_(clo_px_file_backed) != VexRegUpdAllregsAtMemAccess) {
        VG_(clo_px_file_backed) = VexRegUpdAllregsAtMemAccess;
        VG_(discard_translations)(VKI_PAGE_SIZE, ~0ULL >> 1, "tally");
    }
}

/* The linker sends the core's calls of these functions here (--wrap, in CMakeLists.txt). */
#define WRAPS(symbol) __asm__("__wrap_" #symbol)
#define ORIGINAL(symbol) __asm__("__real_" #symbol)

HChar *original_getenv(const HChar *name) ORIGINAL(vgPlain_getenv);
HChar *getenv_naming_this_launcher(const HChar *name) WRAPS(vgPlain_getenv);
ULong skip_debug_information(Addr address, Bool any_file, Int fd) WRAPS(vgPlain_di_notify_mmap);
Int make_file_in_memory(const HChar *purpose, HChar *path) WRAPS(vgPlain_mkstemp);
Int original_unlink(const HChar *path) ORIGINAL(vgPlain_unlink);
Int unlink_if_named(const HChar *path) WRAPS(vgPlain_unlink);
void skip_core_dump(void) WRAPS(vgPlain_make_coredump);
void skip_type_check(void) WRAPS(sanityCheckIRSB);

/* Being its own launcher, this program needs no installed Valgrind and cannot meet a wrong one. */
HChar *getenv_naming_this_launcher(const HChar *name)
{
    static HChar path[VKI_PATH_MAX];
    if (VG_(strcmp)(name, "VALGRIND_LAUNCHER") != 0)
        return original_getenv(name);
    return VG_(readlink)("/proc/self/exe", path, sizeof path - 1) > 0 ? path : NULL;
}

/* Totals need no symbols, and reading them is most of Valgrind's start-up. */
ULong skip_debug_information(Addr address, Bool any_file, Int fd)
{
    (void)address;
    (void)any_file;
    (void)fd;
    return 0;
}

/* Valgrind's temporary files would need a folder to write to, which a container may lack. */
Int make_file_in_memory(const HChar *purpose, HChar *path)
{
    Long fd = __NR_memfd_create;
    __asm__ volatile("syscall" : "+a"(fd) : "D"(purpose), "S"(0L) : "rcx", "r11", "memory");
    *path = '\0';
    return fd < 0 ? -1 : VG_(safe_fd)((Int)fd);
}

Int unlink_if_named(const HChar *path)
{
    return *path == '\0' ? 0 : original_unlink(path);
}

/* It would leave a vgcore file in the user's directory. */
void skip_core_dump(void)
{
}

/* VEX checks its own output twice for each block that it translates. */
void skip_type_check(void)
{
}

/* The translator's result for one instruction, which only passes through here. */
struct translated {
    UInt opaque[4];
};

struct translated original_translate(IRSB *, const UChar *, Long, Addr, VexArch,
                                     const VexArchInfo *, const VexAbiInfo *, VexEndness, Bool)
    ORIGINAL(disInstr_AMD64);
struct translated translate_without_speculating(IRSB *, const UChar *, Long, Addr, VexArch,
                                                const VexArchInfo *, const VexAbiInfo *, VexEndness,
                                                Bool) WRAPS(disInstr_AMD64);

/*
 * Following jumps and calls into one block is fast and exact. Past a conditional branch VEX would
 * run instructions that the program skips, and they would be counted.
 */
struct translated translate_without_speculating(IRSB *block, const UChar *code, Long offset,
                                                Addr address, VexArch architecture,
                                                const VexArchInfo *features, const VexAbiInfo *abi,
                                                VexEndness order, Bool diagnose)
{
    const Int start = block->stmts_used;
    const struct translated result = original_translate(block, code, offset, address, architecture,
                                                        features, abi, order, diagnose);
    instrument_mark_load(block, start);
    vex_control.guest_chase = decode_instruction(code + offset) == INSTRUCTION_DIRECT_JUMP;
    return result;
}
