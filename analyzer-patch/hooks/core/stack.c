#include "stack.h"

#include "modules.h"
#include "sys.h"

/* COM and the shell reach 30 frames before they ask for anything. */
enum { MAX_FRAMES = 48 };

#ifdef _WIN64

typedef CONTEXT Walk;

static bool step(Walk *walk)
{
    DWORD64 base, establisher;
    void *handler_data;
    RUNTIME_FUNCTION *function = RtlLookupFunctionEntry(walk->Rip, &base, NULL);
    if (!function)
        return false;
    RtlVirtualUnwind(UNW_FLAG_NHANDLER, base, walk->Rip, function, walk, &handler_data, &establisher, NULL);
    return walk->Rip && walk->Rsp < (DWORD64)teb()->tib.StackBase;
}

/* Unwinds our own frames first, which restores the caller's registers. */
static inline __attribute__((always_inline)) bool begin(Walk *walk, UINT_PTR *frame)
{
    RtlCaptureContext(walk);
    while (walk->Rsp <= (DWORD64)frame)
        if (!step(walk))
            return false;
    return true;
}

static const BYTE *address(const Walk *walk) { return (const BYTE *)walk->Rip; }

#else

/* A frame of the ebp chain: the caller's ebp, then the return address. */
typedef UINT_PTR *Walk;

static bool begin(Walk *walk, UINT_PTR *frame)
{
    *walk = frame - 1;
    return true;
}

static bool step(Walk *walk)
{
    UINT_PTR *next = (UINT_PTR *)**walk;
    if (next <= *walk || (void *)(next + 2) > teb()->tib.StackBase || (UINT_PTR)next % sizeof *next)
        return false;
    *walk = next;
    return true;
}

static const BYTE *address(const Walk *walk) { return (const BYTE *)(*walk)[1]; }

#endif

/* A function that keeps no frame pointer can make a walk yield any number. */
static bool is_code(const void *at)
{
    MEMORY_BASIC_INFORMATION region;
    return NT_SUCCESS(sys_NtQueryVirtualMemory(THIS_PROCESS, at, 0, &region, sizeof region, NULL)) &&
           region.State == MEM_COMMIT && region.Protect & (PAGE_EXECUTE_READ | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY);
}

const BYTE *stack_find_sample(UINT_PTR *frame, bool *indirect)
{
    Walk walk;
    if (!begin(&walk, frame))
        return NULL;
    for (int depth = 0; depth < MAX_FRAMES; depth++) {
        const Module *module = module_at(address(&walk));
        if (!module)
            return is_code(address(&walk)) ? address(&walk) : NULL;
        if (module->owner <= OWNER_INTERPRETER)
            return address(&walk);
        *indirect |= module->owner == OWNER_SYSTEM;
        if (module->owner >= OWNER_LOADER || !step(&walk))
            break;
    }
    return NULL;
}
