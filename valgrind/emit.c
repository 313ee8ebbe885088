/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "emit.h"

#include "table.h"

#include <pub_tool_libcbase.h>
#include <pub_tool_machine.h>

enum {
    ENTRY_SIZE = sizeof(ULong),
    TAG_OFFSET = ENTRY_SIZE - sizeof(UShort)
};

IRExpr *emit_constant(ULong value)
{
    return IRExpr_Const(IRConst_U64(value));
}

IRExpr *emit_value(struct emitter *emitter, IRExpr *expression)
{
    IRTypeEnv *types = emitter->block->tyenv;
    const IRTemp value = newIRTemp(types, typeOfIRExpr(types, expression));
    addStmtToIRSB(emitter->block, IRStmt_WrTmp(value, expression));
    return IRExpr_RdTmp(value);
}

static IRExpr *emit_sum(struct emitter *emitter, IRExpr *left, IRExpr *right)
{
    return emit_value(emitter, IRExpr_Binop(Iop_Add64, left, right));
}

static IRExpr *emit_get(struct emitter *emitter, Int offset)
{
    return emit_value(emitter, IRExpr_Get(offset, Ity_I64));
}

static Int cursor_offset(const struct emitter *emitter, enum trace trace)
{
    return emitter->state_offset +
           (Int)(offsetof(struct live_state, cursors) + trace * sizeof(ULong *));
}

static IRExpr *emit_trace_address(struct emitter *emitter, enum trace trace, Int offset)
{
    IRExpr **start = &emitter->traces[trace].start;
    if (*start == NULL)
        *start = emit_get(emitter, cursor_offset(emitter, trace));
    return emit_sum(emitter, *start, emit_constant((ULong)offset));
}

/* Returns the statement's index. */
static Int emit_store(struct emitter *emitter, enum trace trace, Int offset, IRExpr *value)
{
    addStmtToIRSB(emitter->block,
                  IRStmt_Store(Iend_LE, emit_trace_address(emitter, trace, offset), value));
    return emitter->block->stmts_used - 1;
}

static void emit_trace_check(struct emitter *emitter, enum trace trace)
{
    IRExpr *cursor = emit_get(emitter, cursor_offset(emitter, trace));
    IRExpr *has_room =
        emit_value(emitter, IRExpr_Binop(Iop_CmpLT64U, cursor, emit_constant(trace_limit(trace))));
    IRDirty *call = unsafeIRDirty_0_N(0, "counting_replay_traces",
                                      (void *)(Addr)counting_replay_traces, mkIRExprVec_0());
    call->guard = emit_value(emitter, IRExpr_Unop(Iop_Not1, has_room));
    call->nFxState = 1;
    VG_(memset)(call->fxState, 0, sizeof call->fxState);
    call->fxState[0].fx = Ifx_Modify;
    call->fxState[0].offset = (UShort)emitter->state_offset;
    call->fxState[0].size = sizeof(struct live_state);
    addStmtToIRSB(emitter->block, IRStmt_Dirty(call));
}

void emit_room_check(struct emitter *emitter)
{
    for (enum trace trace = 0; trace < TRACE_COUNT; trace++) {
        if (is_traced(trace))
            emit_trace_check(emitter, trace);
    }
}

/*
 * The tag is stored as a whole word, since that takes one instruction. It spills into the next
 * entry, which is not written yet.
 */
void emit_entry(struct emitter *emitter, enum trace trace, IRExpr *value, UShort tag)
{
    const Int offset = emitter->traces[trace].appended++ * ENTRY_SIZE;
    Int *stores = emitter->traces[trace].last_stores;
    stores[0] = emit_store(emitter, trace, offset, value);
    stores[1] =
        tag == 0 ? stores[0] : emit_store(emitter, trace, offset + TAG_OFFSET, emit_constant(tag));
}

void emit_retract_entry(struct emitter *emitter, enum trace trace)
{
    const Int *stores = emitter->traces[trace].last_stores;
    emitter->block->stmts[stores[0]] = emitter->block->stmts[stores[1]] = IRStmt_NoOp();
    emitter->traces[trace].appended--;
}

void emit_replace_last_entry(struct emitter *emitter, enum trace trace, IRExpr *value)
{
    emit_store(emitter, trace, (emitter->traces[trace].appended - 1) * ENTRY_SIZE, value);
}

void emit_guarded_entry(struct emitter *emitter, enum trace trace, IRExpr *value, UShort tag,
                        IRExpr *guard)
{
    IRExpr *without =
        emit_trace_address(emitter, trace, emitter->traces[trace].appended * ENTRY_SIZE);
    emit_entry(emitter, trace, value, tag);
    IRExpr *with = emit_sum(emitter, without, emit_constant(ENTRY_SIZE));
    emitter->traces[trace].start = emit_value(emitter, IRExpr_ITE(guard, with, without));
    emitter->traces[trace].appended = 0;
    emitter->traces[trace].committed = -1;
}

static void emit_increase(struct emitter *emitter, SizeT field, IRExpr *amount)
{
    const Int offset = emitter->state_offset + (Int)field;
    IRExpr *sum = emit_sum(emitter, emit_get(emitter, offset), amount);
    addStmtToIRSB(emitter->block, IRStmt_Put(offset, sum));
}

void emit_count_access_if(struct emitter *emitter, IRExpr *guard)
{
    if (is_wanted(SIM_MEMORY_ACCESSES)) {
        IRExpr *amount = IRExpr_ITE(guard, emit_constant(ONE_ACCESS), emit_constant(0));
        emit_increase(emitter, offsetof(struct live_state, work), emit_value(emitter, amount));
    }
}

static ULong take_pending(struct emitter *emitter, enum sim_event event)
{
    const Long count = is_wanted(event) ? emitter->pending_counts[event] : 0;
    emitter->pending_counts[event] = 0;
    return (ULong)count;
}

void emit_commit(struct emitter *emitter)
{
    const ULong work = take_pending(emitter, SIM_MEMORY_ACCESSES) * ONE_ACCESS +
                       take_pending(emitter, SIM_INSTRUCTIONS);
    const ULong branches = take_pending(emitter, SIM_BRANCHES);
    if (work != 0)
        emit_increase(emitter, offsetof(struct live_state, work), emit_constant(work));
    if (branches != 0)
        emit_increase(emitter, offsetof(struct live_state, branches), emit_constant(branches));
    for (enum trace trace = 0; trace < TRACE_COUNT; trace++) {
        const Int appended = emitter->traces[trace].appended;
        if (appended != emitter->traces[trace].committed) {
            IRExpr *cursor = emit_trace_address(emitter, trace, appended * ENTRY_SIZE);
            addStmtToIRSB(emitter->block, IRStmt_Put(cursor_offset(emitter, trace), cursor));
            emitter->traces[trace].committed = appended;
        }
    }
}
