/* Counts calls down to the one that fails. */
#include "tests/faults/countdown.h"

#include <stdatomic.h>
#include <stddef.h>

static struct fault current;
static uint64_t target;
static atomic_int counted_kind;
static _Atomic uint64_t calls;
static const char *_Atomic victim;

void countdown_start(struct fault fault, uint64_t nth)
{
    current = fault;
    target = nth;
    calls = 0;
    victim = NULL;
    counted_kind = (int)fault.kind;
}

uint64_t countdown_stop(void)
{
    counted_kind = CALL_NONE;
    return calls;
}

bool countdown_strikes(enum call_kind kind, const char *call)
{
    if (counted_kind != (int)kind)
        return false;
    uint64_t number = ++calls;
    if (number == target)
        victim = call;
    return number == target || (current.lasting && number > target);
}

int countdown_effect(void)
{
    return current.effect;
}

const char *countdown_victim(void)
{
    return victim;
}
