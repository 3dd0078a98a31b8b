#include "placement.h"

#include "run.h"
#include "sys.h"

#define EACH_PLACEMENT(i) for (ULONG i = 0; i < (ULONG)run_state->placement_count && i < COUNT(run_state->placements); i++)

static void *allocate_at(void *place, SIZE_T size)
{
    return NT_SUCCESS(sys_NtAllocateVirtualMemory(THIS_PROCESS, &place, 0, &size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE)) ? place : NULL;
}

/* Whether another process keeps some module's stubs there. */
static bool is_promised(const void *place)
{
    EACH_PLACEMENT(i)
        if (run_state->placements[i].stubs == (UINT_PTR)place)
            return true;
    return false;
}

/* From the far end of a range, so as not to take the next DLL's preferred place. */
static void *allocate_in(BYTE *start, SIZE_T room, SIZE_T size)
{
    void *block = NULL;
    for (BYTE *place = start + ((room - size) & -(UINT_PTR)GRANULE); !block && room >= size && place >= start; place -= GRANULE)
        block = is_promised(place) ? NULL : allocate_at(place, size);
    return block;
}

enum { SEARCHED = 64 << 20 };

#ifdef _WIN64

/* An export is a 32-bit offset, so its stub must lie within 4 GB above the module. */
static bool within_reach(const Module *module, uint64_t place) { return place - (UINT_PTR)module->base < MAXDWORD - 2ull * SEARCHED; }

static void *allocate_for(const Module *module, SIZE_T size)
{
    void *block = NULL;
    MEMORY_BASIC_INFORMATION region;
    for (BYTE *at = module->base; !block && within_reach(module, (UINT_PTR)at); at = (BYTE *)region.BaseAddress + region.RegionSize) {
        at = (BYTE *)(((UINT_PTR)at + GRANULE - 1) & -(UINT_PTR)GRANULE);
        if (!NT_SUCCESS(sys_NtQueryVirtualMemory(THIS_PROCESS, at, 0, &region, sizeof region, NULL)))
            break;
        if (region.State == MEM_FREE)
            block = allocate_in(at, min(region.RegionSize, SEARCHED), size);
    }
    return block;
}

#else

static bool within_reach(const Module *module, uint64_t place) { return (void)module, place <= MAXDWORD; }

/* Any place will do. Heaps grow from below this one, and DLLs from above. */
static void *allocate_for(const Module *module, SIZE_T size)
{
    (void)module;
    void *block = allocate_in((BYTE *)0x4c000000, SEARCHED, size);
    return block ? block : pages_new(size);
}

#endif

/* Injected code calls through addresses that its injector looked up, which a system DLL's
 * being at one place in every process allows. So its stubs must be at one place too. */
void *stub_block(const Module *module, SIZE_T size)
{
    void *block;
    EACH_PLACEMENT(i) {
        const uint64_t stubs = run_state->placements[i].stubs;
        if (run_state->placements[i].module == (UINT_PTR)module->base && stubs && within_reach(module, stubs) &&
            (block = allocate_at((void *)(UINT_PTR)stubs, size)))
            return block;
    }
    block = allocate_for(module, size);
    const ULONG place = InterlockedIncrement(&run_state->placement_count) - 1;
    if (place < COUNT(run_state->placements)) {
        run_state->placements[place].stubs = (UINT_PTR)block;
        run_state->placements[place].module = (UINT_PTR)module->base;
    }
    return block;
}
