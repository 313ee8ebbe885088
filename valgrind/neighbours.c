/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "neighbours.h"

#include "table.h"

#include <libvex.h>

static struct place place_of(const struct place *places, IRTemp own, const IRExpr *value)
{
    if (value->tag != Iex_Binop ||
        (value->Iex.Binop.op != Iop_Add64 && value->Iex.Binop.op != Iop_Sub64) ||
        value->Iex.Binop.arg1->tag != Iex_RdTmp || value->Iex.Binop.arg2->tag != Iex_Const)
        return (struct place){own, 0};
    const Long step = (Long)value->Iex.Binop.arg2->Iex.Const.con->Ico.U64;
    if (step != (Int)step)
        return (struct place){own, 0};
    struct place place = places[value->Iex.Binop.arg1->Iex.RdTmp.tmp];
    place.offset += value->Iex.Binop.op == Iop_Add64 ? step : -step;
    return place;
}

struct neighbours neighbours_of_block(const IRSB *block)
{
    const IRTemp count = (IRTemp)block->tyenv->types_used;
    struct place *places = LibVEX_Alloc(count * sizeof *places);
    for (IRTemp own = 0; own < count; own++)
        places[own] = (struct place){own, 0};
    for (Int i = 0; i < block->stmts_used; i++) {
        const IRStmt *statement = block->stmts[i];
        if (statement->tag == Ist_WrTmp) {
            const IRTemp own = statement->Ist.WrTmp.tmp;
            places[own] = place_of(places, own, statement->Ist.WrTmp.data);
        }
    }
    return (struct neighbours){.places = places};
}

enum access_fate neighbours_take(struct neighbours *neighbours, const IRExpr *address, Int size)
{
    if (address->tag != Iex_RdTmp) {
        neighbours_break(neighbours);
        return ACCESS_IS_ADDED;
    }
    const struct place place = neighbours->places[address->Iex.RdTmp.tmp];
    const Long low = place.offset;
    const Long high = low + size;
    const Long line_size = table->geometry.line_size;
    const Bool is_near = neighbours->group != GROUP_NONE && place.base == neighbours->base &&
                         high - neighbours->low <= line_size && neighbours->high - low <= line_size;
    const Bool rises = high > neighbours->high;
    const Bool falls = low < neighbours->low;
    if (is_near && !rises && !falls)
        return ACCESS_IS_COVERED;
    const Bool is_second = neighbours->group == GROUP_OF_ONE;
    if (is_near && !falls && (is_second || neighbours->group == GROUP_RISING)) {
        neighbours->group = GROUP_RISING;
        neighbours->high = high;
    } else if (is_near && !rises && (is_second || neighbours->group == GROUP_FALLING)) {
        neighbours->group = GROUP_FALLING;
        neighbours->low = low;
    } else {
        *neighbours = (struct neighbours){neighbours->places, place.base, low, high, GROUP_OF_ONE};
        return ACCESS_IS_ADDED;
    }
    return is_second ? ACCESS_IS_ADDED : ACCESS_REPLACES_LAST;
}
