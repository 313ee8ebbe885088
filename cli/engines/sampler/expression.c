#include "engines/sampler/expression.h"
#include "base/error.h"

#include <dwarf.h>

struct stack_machine {
    const struct unwind_state *state;
    uint64_t cfa;
    uint64_t stack[16];
    size_t depth;
    bool is_address;
};

static bool push(struct stack_machine *machine, uint64_t value)
{
    if (machine->depth == COUNT_OF(machine->stack))
        return false;
    machine->stack[machine->depth++] = value;
    return true;
}

static bool push_register(struct stack_machine *machine, uint64_t number, uint64_t offset)
{
    return number < REGISTER_COUNT &&
           push(machine, machine->state->registers.values[number] + offset);
}

static bool combine(uint8_t atom, uint64_t *left, uint64_t right)
{
    switch (atom) {
    case DW_OP_plus:
        *left += right;
        return true;
    case DW_OP_minus:
        *left -= right;
        return true;
    case DW_OP_mul:
        *left *= right;
        return true;
    case DW_OP_and:
        *left &= right;
        return true;
    case DW_OP_or:
        *left |= right;
        return true;
    case DW_OP_shl:
        *left = right < 64 ? *left << right : 0;
        return true;
    case DW_OP_ge:
        *left = (int64_t)*left >= (int64_t)right;
        return true;
    default:
        return false;
    }
}

static bool change_top(struct stack_machine *machine, const Dwarf_Op *operation)
{
    if (machine->depth == 0)
        return false;
    uint64_t *top = &machine->stack[machine->depth - 1];
    switch (operation->atom) {
    case DW_OP_plus_uconst:
        *top += operation->number;
        return true;
    case DW_OP_deref:
        return unwind_read(machine->state, *top, top);
    case DW_OP_dup:
        return push(machine, *top);
    case DW_OP_drop:
        machine->depth--;
        return true;
    case DW_OP_stack_value:
        machine->is_address = false;
        return true;
    default:
        return --machine->depth > 0 && combine(operation->atom, top - 1, *top);
    }
}

static bool execute(struct stack_machine *machine, const Dwarf_Op *operation)
{
    uint8_t atom = operation->atom;
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
        return push(machine, atom - DW_OP_lit0);
    if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
        return push(machine, operation->number);
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
        return push_register(machine, atom - DW_OP_breg0, operation->number);
    if (atom == DW_OP_bregx)
        return push_register(machine, operation->number, operation->number2);
    if (atom == DW_OP_call_frame_cfa)
        return push(machine, machine->cfa);
    if (atom != DW_OP_regx)
        return change_top(machine, operation);
    machine->is_address = false;
    return push_register(machine, operation->number, 0);
}

bool expression_evaluate(const Dwarf_Op *operations, size_t count, const struct unwind_state *state,
                         uint64_t cfa, struct expression_value *value)
{
    struct stack_machine machine = {.state = state, .cfa = cfa, .is_address = true};
    for (size_t i = 0; i < count; i++)
        if (!execute(&machine, &operations[i]))
            return false;
    if (machine.depth == 0)
        return false;
    *value = (struct expression_value){machine.stack[machine.depth - 1], machine.is_address};
    return true;
}
