/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Writes the statements that update a live_state. Updates gather while a block runs straight on,
 * and are committed together before each way out.
 */
#ifndef VALGRIND_TOOL_EMIT_H
#define VALGRIND_TOOL_EMIT_H

#include "counting.h"

#include <pub_tool_tooliface.h>

struct emitter {
    IRSB *block;
    Int state_offset; /* of the live_state, among the guest's registers */
    Long pending_counts[DIRECT_EVENT_COUNT];
    struct {
        IRExpr *start; /* the cursor as the block found it; NULL until it is needed */
        Int appended;
        Int committed;
        Int last_stores[2]; /* the statements that wrote the last entry */
    } traces[TRACE_COUNT];
};

IRExpr *emit_constant(ULong value);
IRExpr *emit_value(struct emitter *emitter, IRExpr *expression);

/* Goes first in a block. */
void emit_room_check(struct emitter *emitter);

/* Appends `value` with `tag` in its top two bytes. */
void emit_entry(struct emitter *emitter, enum trace trace, IRExpr *value, UShort tag);
/* Takes back the last entry, which must not have been committed. */
void emit_retract_entry(struct emitter *emitter, enum trace trace);
void emit_replace_last_entry(struct emitter *emitter, enum trace trace, IRExpr *value);

/* Appends an entry that counts only if `guard` holds. */
void emit_guarded_entry(struct emitter *emitter, enum trace trace, IRExpr *value, UShort tag,
                        IRExpr *guard);
void emit_count_access_if(struct emitter *emitter, IRExpr *guard);
void emit_commit(struct emitter *emitter);

#endif
