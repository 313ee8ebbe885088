/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Everything that reaches past Valgrind's public tool interface. The core is linked into this
 * program, so a Valgrind that changed any of it fails the build or the tests, never a user's run.
 */
#ifndef VALGRIND_TOOL_CORE_H
#define VALGRIND_TOOL_CORE_H

#include <pub_tool_basics.h>

/* Moves a descriptor to where the program can neither see nor close it. It survives exec. */
Int core_hide_fd(Int fd);

/* Returns NULL on failure. */
void *core_map_shared(Int fd, SizeT size);

/* Whether the kernel would let this user execute the file. */
Bool core_may_execute(const HChar *path);

/* Takes Valgrind's own variables out of the program's environment. */
void core_restore_environment(void);
/*
 * Before the first thread runs, moves its stack down to a page boundary, so that the size of the
 * environment does not choose its cache sets. Does nothing for later threads.
 */
void core_align_stack(ThreadId thread);

/* From now on, a signal handler sees the true registers of an access that faults. */
void core_make_faults_precise(void);

#endif
