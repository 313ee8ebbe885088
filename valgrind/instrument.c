/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decides what each statement of a block counts as. */
#include "instrument.h"

#include "caches.h"
#include "decode.h"
#include "emit.h"
#include "neighbours.h"
#include "predictor.h"
#include "table.h"

#include <pub_tool_libcbase.h>
#include <pub_tool_vki.h>

struct walk {
    struct emitter emitter;
    struct neighbours neighbours;
    Addr address; /* of the current instruction */
    UInt length;
    enum instruction_kind kind;
    Addr fetched_line;    /* the address of the last line fetched in this block, or 0 */
    IRExpr *last_address; /* that the current instruction accessed */
};

static Addr line_of(Addr address)
{
    return address & ~(Addr)(table->geometry.line_size - 1);
}

/* The line that was fetched last is the newest of its set, so fetching it again changes nothing. */
static void fetch_instruction(struct walk *walk)
{
    const Addr last_line = line_of(walk->address + walk->length - 1);
    const Addr start = line_of(walk->address) == walk->fetched_line ? last_line : walk->address;
    if (start != walk->fetched_line) {
        const ULong tag = access_tag((UInt)(walk->address + walk->length - start), True);
        emit_entry(&walk->emitter, TRACE_ACCESSES, emit_constant(tag << 48 | start), 0);
        neighbours_break(&walk->neighbours);
    }
    walk->fetched_line = last_line;
}

static void begin_instruction(struct walk *walk, Addr address, UInt length)
{
    const Bool is_repetition = walk->kind == INSTRUCTION_REPEATED && address == walk->address;
    walk->address = address;
    walk->length = length;
    walk->last_address = NULL;
    if (length == 0) { /* VEX could not decode it, so it will not run */
        walk->kind = INSTRUCTION_ORDINARY;
        return;
    }
    walk->kind = decode_instruction((const UChar *)address);
    walk->emitter.pending_counts[SIM_INSTRUCTIONS] += !is_repetition;
    walk->emitter.pending_counts[SIM_BRANCHES] += is_branch(walk->kind);
    if (traces_fetches())
        fetch_instruction(walk);
}

/* Helpers such as XSAVE's touch more than a line; only the first is modelled. */
static Int modelled_size(Int size)
{
    const Int line_size = (Int)table->geometry.line_size;
    return size < line_size ? size : line_size;
}

static UShort data_tag(Int size)
{
    return access_tag((UInt)modelled_size(size), False);
}

/* An instruction that reads a place and writes it back makes one access. */
static void access_data(struct walk *walk, IRExpr *address, Int size)
{
    if (walk->last_address != NULL && eqIRAtom(walk->last_address, address))
        return;
    walk->last_address = address;
    walk->emitter.pending_counts[SIM_MEMORY_ACCESSES]++;
    if (!traces_data())
        return;
    const enum access_fate fate = neighbours_take(&walk->neighbours, address, modelled_size(size));
    if (fate == ACCESS_REPLACES_LAST)
        emit_retract_entry(&walk->emitter, TRACE_ACCESSES);
    if (fate != ACCESS_IS_COVERED)
        emit_entry(&walk->emitter, TRACE_ACCESSES, address, data_tag(size));
}

static void access_data_if(struct walk *walk, IRExpr *guard, IRExpr *address, Int size)
{
    struct emitter *emitter = &walk->emitter;
    emit_count_access_if(emitter, guard);
    neighbours_break(&walk->neighbours);
    if (traces_data())
        emit_guarded_entry(emitter, TRACE_ACCESSES, address, data_tag(size), guard);
}

static Int size_of(const struct walk *walk, const IRExpr *value)
{
    return sizeofIRType(typeOfIRExpr(walk->emitter.block->tyenv, value));
}

static void access_for_guarded_load(struct walk *walk, const IRLoadG *load)
{
    IRType widened = Ity_INVALID;
    IRType loaded = Ity_INVALID;
    typeOfIRLoadGOp(load->cvt, &widened, &loaded);
    access_data_if(walk, load->guard, load->addr, sizeofIRType(loaded));
}

static void count_accesses(struct walk *walk, const IRStmt *statement)
{
    switch (statement->tag) {
    case Ist_WrTmp: {
        const IRExpr *value = statement->Ist.WrTmp.data;
        if (value->tag == Iex_Load)
            access_data(walk, value->Iex.Load.addr, sizeofIRType(value->Iex.Load.ty));
        break;
    }
    case Ist_Store:
        access_data(walk, statement->Ist.Store.addr, size_of(walk, statement->Ist.Store.data));
        break;
    case Ist_LoadG:
        access_for_guarded_load(walk, statement->Ist.LoadG.details);
        break;
    case Ist_StoreG: {
        const IRStoreG *store = statement->Ist.StoreG.details;
        access_data_if(walk, store->guard, store->addr, size_of(walk, store->data));
        break;
    }
    case Ist_CAS: {
        const IRCAS *swap = statement->Ist.CAS.details;
        access_data(walk, swap->addr, size_of(walk, swap->dataLo) * (swap->dataHi != NULL ? 2 : 1));
        break;
    }
    case Ist_Dirty: {
        const IRDirty *helper = statement->Ist.Dirty.details;
        if (helper->mFx != Ifx_None)
            access_data(walk, helper->mAddr, helper->mSize);
        break;
    }
    case Ist_AbiHint:
        if (walk->last_address == NULL)
            access_data(walk, statement->Ist.AbiHint.base, statement->Ist.AbiHint.len);
        break;
    default:
        break;
    }
}

static const IRExpr *load_in(const IRStmt *statement)
{
    if (statement->tag != Ist_Put && statement->tag != Ist_WrTmp)
        return NULL;
    const IRExpr *value =
        statement->tag == Ist_Put ? statement->Ist.Put.data : statement->Ist.WrTmp.data;
    while (value->tag == Iex_Unop)
        value = value->Iex.Unop.arg;
    return value->tag == Iex_Load && value->Iex.Load.addr->tag == Iex_RdTmp ? value : NULL;
}

/*
 * VEX drops a load whose value is never used, but keeps a hint, which then stands in for it. Its
 * own hints come with calls and returns, whose accesses are never dropped.
 */
void instrument_mark_load(IRSB *block, Int start)
{
    if (!traces_data() && !is_wanted(SIM_MEMORY_ACCESSES))
        return;
    const Int last = block->stmts_used - 1; /* which VEX needs to stay last */
    for (Int i = start; i < last; i++) {
        const IRExpr *load = load_in(block->stmts[i]);
        if (load != NULL) {
            addStmtToIRSB(block, block->stmts[last]);
            block->stmts[last] = IRStmt_AbiHint(load->Iex.Load.addr,
                                                sizeofIRType(load->Iex.Load.ty), emit_constant(0));
            return;
        }
    }
}

/*
 * VEX repeats a string instruction, or retries a locked one, by jumping back to it. As on a real
 * CPU it counts once: on the way out that moves on.
 */
static void commit_for_exit(struct walk *walk, Addr destination)
{
    const Bool runs_again =
        destination == walk->address && !is_branch(walk->kind) && walk->length > 0;
    walk->emitter.pending_counts[SIM_INSTRUCTIONS] -= runs_again;
    emit_commit(&walk->emitter);
    walk->emitter.pending_counts[SIM_INSTRUCTIONS] += runs_again;
}

/* A branch's entry assumes that the exit is taken, and is corrected after it if not. */
static void take_side_exit(struct walk *walk, IRStmt *exit)
{
    struct emitter *emitter = &walk->emitter;
    const Addr destination = exit->Ist.Exit.dst->Ico.U64;
    const Bool is_predicted =
        walk->kind == INSTRUCTION_CONDITIONAL_JUMP && is_traced(TRACE_BRANCHES);
    const Bool exit_jumps = destination != walk->address + walk->length;
    if (is_predicted) {
        emit_entry(emitter, TRACE_BRANCHES,
                   emit_constant(conditional_entry(walk->address, exit_jumps)), 0);
    }
    commit_for_exit(walk, destination);
    neighbours_break(&walk->neighbours);
    addStmtToIRSB(emitter->block, exit);
    if (is_predicted) {
        emit_replace_last_entry(emitter, TRACE_BRANCHES,
                                emit_constant(conditional_entry(walk->address, !exit_jumps)));
    }
}

static void note_unknown_instruction(const UChar *bytes)
{
    struct sim_process *process = &this_process->process;
    const SizeT left_in_page = VKI_PAGE_SIZE - (Addr)bytes % VKI_PAGE_SIZE;
    process->unknown_instruction_address = (Addr)bytes;
    process->unknown_instruction_handled = False;
    VG_(memcpy)
    (process->unknown_instruction, bytes,
     left_in_page < TABLE_OPCODE_SIZE ? left_in_page : TABLE_OPCODE_SIZE);
}

static void end_block(struct walk *walk)
{
    IRSB *block = walk->emitter.block;
    const Bool is_direct = block->next->tag == Iex_Const;
    if (walk->kind == INSTRUCTION_INDIRECT_JUMP && is_traced(TRACE_BRANCHES))
        emit_entry(&walk->emitter, TRACE_BRANCHES, block->next, indirect_tag(walk->address));
    commit_for_exit(walk, is_direct ? block->next->Iex.Const.con->Ico.U64 : 0);
    if (block->jumpkind == Ijk_NoDecode &&
        decode_instruction((const UChar *)walk->address) != INSTRUCTION_TRAP) {
        IRDirty *call =
            unsafeIRDirty_0_N(0, "note_unknown_instruction", (void *)(Addr)note_unknown_instruction,
                              mkIRExprVec_1(emit_constant(walk->address)));
        addStmtToIRSB(block, IRStmt_Dirty(call));
    }
}

/* Every loop has a jump that goes backwards or is indirect. */
static Bool may_close_loop(const IRSB *block, Addr start)
{
    for (Int i = 0; i < block->stmts_used; i++) {
        const IRStmt *statement = block->stmts[i];
        if (statement->tag == Ist_Exit && statement->Ist.Exit.dst->Ico.U64 <= start)
            return True;
    }
    return block->next->tag != Iex_Const || block->next->Iex.Const.con->Ico.U64 <= start;
}

IRSB *instrument_block(const IRSB *original, const VexGuestLayout *layout)
{
    IRSB *block = deepCopyIRSBExceptStmts(original);
    struct walk walk = {.emitter = {.block = block, .state_offset = layout->total_sizeB}};
    if (traces_data())
        walk.neighbours = neighbours_of_block(original);
    Int index = 0;
    /* What precedes the first instruction is Valgrind's own. */
    for (; index < original->stmts_used && original->stmts[index]->tag != Ist_IMark; index++)
        addStmtToIRSB(block, original->stmts[index]);
    if (may_close_loop(original, original->stmts[index]->Ist.IMark.addr) ||
        !counting_reserve_slack(original->stmts_used))
        emit_room_check(&walk.emitter);
    for (; index < original->stmts_used; index++) {
        IRStmt *statement = original->stmts[index];
        if (statement->tag == Ist_IMark) {
            begin_instruction(&walk, statement->Ist.IMark.addr, statement->Ist.IMark.len);
        } else if (statement->tag == Ist_Exit) {
            take_side_exit(&walk, statement);
        } else {
            if (statement->tag != Ist_NoOp && statement->tag != Ist_AbiHint)
                addStmtToIRSB(block, statement);
            count_accesses(&walk, statement);
        }
    }
    end_block(&walk);
    return block;
}
