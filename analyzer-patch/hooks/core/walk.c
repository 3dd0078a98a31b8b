#include "walk.h"

#include "sys.h"
#include "traps.h"

enum {
    STRETCH = 64,          /* instructions: an inlined compare of 16 characters takes up to 48 */
    CALLEE_STRETCH = 40,
    WRAPPER_STRETCH = 32,  /* a function that returns within these leaves the judging to its caller */
    WRAPPER_BYTES = 0x200, /* from a wrapper's start to its query */
    STACK_BYTES = 0x4000,  /* our own frames and an exception's lie in between */
    NEAR_BYTES = 1 << 24,
};

enum { OPCODE_CALL = 0xe8, OPCODE_RETURN = 0xc3, OPCODE_RETURN_POPPING = 0xc2 };

typedef struct {
    const BYTE *places[8];
    size_t count;
} Queue;

typedef struct {
    Visitor *visit;
    void *context;
    Queue callees;
    const BYTE *seen[4 * STRETCH];
    size_t seen_count;
    UINT_PTR checked_page;
} Walk;

static void enqueue(Queue *queue, const BYTE *place)
{
    if (queue->count < COUNT(queue->places))
        queue->places[queue->count++] = place;
}

static bool is_new(Walk *walk, const BYTE *at)
{
    for (size_t i = 0; i < walk->seen_count; i++)
        if (walk->seen[i] == at)
            return false;
    if (walk->seen_count == COUNT(walk->seen))
        return false;
    walk->seen[walk->seen_count++] = at;
    return true;
}

static bool fetch(Walk *walk, const BYTE *at, Instruction *instruction)
{
    BYTE code[MAX_INSTRUCTION];
    const UINT_PTR first = (UINT_PTR)at / PAGE_BYTES, last = ((UINT_PTR)at + sizeof code) / PAGE_BYTES;
    if ((!first || first != walk->checked_page || last != first) && !readable(at, sizeof code))
        return false;
    walk->checked_page = first;
    traps_read_code(code, at, sizeof code);
    return decode(code, sizeof code, sizeof(void *) == 8, instruction);
}

/* Returns whether the function soon returns. */
static bool walk_function(Walk *walk, const BYTE *start, int stretch)
{
    Queue branches = {{start}, 1};
    Instruction next;
    bool returns = false;
    int steps = 0;
    for (size_t i = 0; i < branches.count; i++) {
        /* The first path leaves some of the stretch to the others. */
        const int limit = i ? stretch : stretch * 3 / 4;
        int depth = 0;
        for (const BYTE *at = branches.places[i]; steps < limit && is_new(walk, at) && fetch(walk, at, &next); steps++, depth++) {
            at += next.size;
            walk->visit(walk->context, &next, at);
            returns |= (next.opcode == OPCODE_RETURN || next.opcode == OPCODE_RETURN_POPPING) && depth < WRAPPER_STRETCH;
            if (next.relative && next.leaves)
                at += next.immediate;
            else if (next.relative)
                enqueue(next.opcode == OPCODE_CALL ? &walk->callees : &branches, at + next.immediate);
            else if (next.leaves)
                break;
        }
    }
    return returns;
}

/* Finds where the function that holds the address will return. Optimised and packed code has no
 * frames to go by, so this is the address on the stack that follows a call to the nearest start. */
static const BYTE *return_address(const Call *call, const BYTE *inside)
{
    const Module *module = module_at(inside);
    const BYTE *found = NULL, *const *slot = (const BYTE *const *)(call + 1);
    const BYTE *end = min((const BYTE *)slot + STACK_BYTES, (const BYTE *)teb()->tib.StackBase);
    if ((void *)slot < teb()->tib.StackLimit)
        return NULL;
    for (UINT_PTR nearest = WRAPPER_BYTES; (const BYTE *)(slot + 1) <= end; slot++) {
        struct __attribute__((packed)) {
            BYTE opcode;
            int32_t distance;
        } before;
        const bool is_near = module ? (UINT_PTR)(*slot - module->base) < module->size : (UINT_PTR)(*slot - inside + NEAR_BYTES) < 2 * NEAR_BYTES;
        if (!is_near || !readable(*slot - sizeof before, sizeof before))
            continue;
        traps_read_code((BYTE *)&before, *slot - sizeof before, sizeof before);
        const UINT_PTR depth = inside - (*slot + before.distance);
        if (before.opcode == OPCODE_CALL && depth < nearest)
            nearest = depth, found = *slot;
    }
    return found;
}

void walk_after(const Call *call, Visitor *visit, void *context)
{
    Walk walk = {.visit = visit, .context = context};
    const BYTE *caller = walk_function(&walk, call->caller, STRETCH) ? return_address(call, call->caller) : NULL;
    if (caller)
        walk_function(&walk, caller, STRETCH);
    /* Later calls are more likely the hidden activity than the check. */
    const size_t callees = min(walk.callees.count, 2);
    for (size_t i = 0; i < callees; i++)
        walk_function(&walk, walk.callees.places[i], CALLEE_STRETCH);
}
