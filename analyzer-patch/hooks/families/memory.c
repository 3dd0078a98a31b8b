/* The size of the memory. The share of it that is free stays as it is. */
#include "hardware.h"

#include <psapi.h>

void memory_answer(Call *call, uint64_t *total_bytes, uint64_t *free_bytes)
{
    const uint64_t real = *total_bytes >> 20;
    const Rule *rule = number_asked(call, FAMILY_MEMORY, real);
    if (rule) {
        *free_bytes = *free_bytes / max(real, 1) * rule->number;
        *total_bytes = rule->number << 20;
    }
}

/* GlobalMemoryStatusEx */
uint64_t memory_status_ex(Call *call)
{
    MEMORYSTATUSEX *told = arg_pointer(call, 0);
    const BOOL succeeded = call_real(call);
    if (!succeeded)
        return succeeded;
    const MEMORYSTATUSEX real = *told;
    memory_answer(call, &told->ullTotalPhys, &told->ullAvailPhys);
    /* The commit limit counts the memory too. */
    if (told->ullTotalPhys > real.ullTotalPhys) {
        told->ullTotalPageFile += told->ullTotalPhys - real.ullTotalPhys;
        told->ullAvailPageFile += told->ullAvailPhys - real.ullAvailPhys;
    }
    return succeeded;
}

/* GlobalMemoryStatus, which stops at what the program's addresses can hold. */
uint64_t memory_status(Call *call)
{
    MEMORYSTATUS *told = arg_pointer(call, 0);
    const bool large = headers_of(peb()->image)->FileHeader.Characteristics & IMAGE_FILE_LARGE_ADDRESS_AWARE;
    const uint64_t most = large || sizeof(SIZE_T) == 8 ? (SIZE_T)-1 : MAXLONG;
    call_real(call);
    uint64_t total = told->dwTotalPhys, available = told->dwAvailPhys;
    memory_answer(call, &total, &available);
    if (total != told->dwTotalPhys) {
        told->dwTotalPhys = min(total, most);
        told->dwAvailPhys = min(available, most);
    }
    return 0;
}

/* GetPhysicallyInstalledSystemMemory, which fails where a virtual machine's firmware does not tell. */
uint64_t memory_installed(Call *call)
{
    uint64_t *kilobytes = arg_pointer(call, 0);
    const BOOL succeeded = call_real(call);
    const Rule *rule = kilobytes ? number_asked(call, FAMILY_MEMORY, succeeded ? *kilobytes >> 10 : 0) : NULL;
    if (rule)
        *kilobytes = rule->number << 10;
    return rule ? TRUE : succeeded;
}

/* GetPerformanceInfo */
uint64_t memory_performance(Call *call)
{
    PERFORMANCE_INFORMATION *told = arg_pointer(call, 0);
    const BOOL succeeded = call_real(call);
    if (!succeeded)
        return succeeded;
    uint64_t total = (uint64_t)told->PhysicalTotal * PAGE_BYTES, available = (uint64_t)told->PhysicalAvailable * PAGE_BYTES;
    memory_answer(call, &total, &available);
    told->PhysicalTotal = total / PAGE_BYTES;
    told->PhysicalAvailable = available / PAGE_BYTES;
    return succeeded;
}
