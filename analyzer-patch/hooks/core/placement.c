#include "placement.h"

#include "run.h"
#include "sys.h"

/* An export is a 32-bit offset, so on 64 bit its stub must lie within 4 GB above the module. */
#define REACH 0xfff00000u
#define FAR_ENOUGH 0x4000000u

/* On 32 bit any place will do. Heaps grow from below this one, and DLLs from above. */
#define QUIET_32 ((BYTE *)0x4c000000)

static void *allocate_at(void *place, SIZE_T size)
{
    return NT_SUCCESS(sys_NtAllocateVirtualMemory(THIS_PROCESS, &place, 0, &size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE)) ? place : NULL;
}

/* Whether another process keeps some module's stubs there. */
static bool is_promised(const void *place)
{
    for (ULONG i = 0; i < (ULONG)run_state->placement_count && i < COUNT(run_state->placements); i++)
        if (run_state->placements[i].stubs == (UINT_PTR)place)
            return true;
    return false;
}

/* From the far end of a gap, so as not to take the next DLL's preferred place. */
static void *allocate_in(BYTE *gap, SIZE_T room, SIZE_T size)
{
    for (BYTE *place = gap + ((room - size) & -(UINT_PTR)GRANULE); room >= size && place >= gap; place -= GRANULE)
        if (!is_promised(place))
            return allocate_at(place, size);
    return NULL;
}

static void *allocate_above(BYTE *floor, SIZE_T size)
{
    MEMORY_BASIC_INFORMATION region;
    for (BYTE *at = floor; (UINT_PTR)(at - floor) < REACH - FAR_ENOUGH;
         at = (BYTE *)region.BaseAddress + region.RegionSize) {
        at = (BYTE *)(((UINT_PTR)at + GRANULE - 1) & -(UINT_PTR)GRANULE);
        if (!NT_SUCCESS(sys_NtQueryVirtualMemory(THIS_PROCESS, at, 0, &region, sizeof region, NULL)))
            break;
        void *block = region.State == MEM_FREE ? allocate_in(at, min(region.RegionSize, FAR_ENOUGH), size) : NULL;
        if (block)
            return block;
    }
    return sizeof(void *) == 4 ? pages_new(size) : NULL;
}

/* Injected code calls through addresses that its injector looked up, which a system DLL's
 * being at one place in every process allows. So its stubs must be at one place too. */
void *stub_block(const Module *module, SIZE_T size)
{
    for (ULONG i = 0; i < (ULONG)run_state->placement_count && i < COUNT(run_state->placements); i++) {
        const uint64_t stubs = run_state->placements[i].stubs;
        const bool reachable = sizeof(void *) == 4 ? stubs <= MAXDWORD : stubs - (UINT_PTR)module->base < REACH;
        void *block = run_state->placements[i].module == (UINT_PTR)module->base && stubs && reachable ? allocate_at((void *)(UINT_PTR)stubs, size) : NULL;
        if (block)
            return block;
    }
    void *block = allocate_above(sizeof(void *) == 4 ? QUIET_32 : module->base, size);
    const ULONG place = InterlockedIncrement(&run_state->placement_count) - 1;
    if (place < COUNT(run_state->placements)) {
        run_state->placements[place].stubs = (UINT_PTR)block;
        run_state->placements[place].module = (UINT_PTR)module->base;
    }
    return block;
}
