/* The number of processors. Under a rule they are the cores of one package, with a thread each. */
#include "../core/sys.h"
#include "hardware.h"

enum { MASK_BITS = 8 * sizeof(ULONG_PTR) };

static ULONG real_count;

/* A 32-bit process is told of no more than its masks can hold. */
static ULONG count_of(const Rule *rule) { return max(min(rule->number, MASK_BITS), 1); }
static ULONG_PTR mask_of(const Rule *rule) { return ~(ULONG_PTR)0 >> (MASK_BITS - count_of(rule)); }

static const Rule *ask(Call *call) { return number_asked(call, FAMILY_CPUS, real_count); }

void processors_prepare(void)
{
    ULONG *in_peb = (ULONG *)((BYTE *)peb() + (sizeof(void *) == 8 ? 0xb8 : 0x64));
    real_count = *in_peb;
    EACH_RULE(rule, FAMILY_CPUS)
        if (rule_is_general(rule))
            *in_peb = count_of(rule);
}

void processors_answer(Call *call, ULONG *count, ULONG_PTR *mask)
{
    const Rule *rule = ask(call);
    if (rule) {
        *count = count_of(rule);
        *mask = mask_of(rule);
    }
}

/* GetSystemInfo and GetNativeSystemInfo */
uint64_t processors_info(Call *call)
{
    SYSTEM_INFO *told = arg_pointer(call, 0);
    call_real(call);
    if (!call->indirect)
        processors_answer(call, &told->dwNumberOfProcessors, &told->dwActiveProcessorMask);
    return 0;
}

/* GetActiveProcessorCount and GetMaximumProcessorCount */
uint64_t processors_count(Call *call)
{
    ULONG_PTR mask;
    ULONG count = call_real(call);
    if (count)
        processors_answer(call, &count, &mask);
    return count;
}

/* GetProcessAffinityMask */
uint64_t processors_affinity(Call *call)
{
    const BOOL succeeded = call_real(call);
    const Rule *rule = succeeded ? ask(call) : NULL;
    for (int i = 1; rule && i <= 2; i++)
        if (call->args[i])
            *(ULONG_PTR *)arg_pointer(call, i) = mask_of(rule);
    return succeeded;
}

/* Tells the size that is needed, and returns whether the buffer has it. */
static bool fits(const void *buffer, DWORD *size, DWORD needed)
{
    const bool enough = *size >= needed && readable(buffer, needed);
    *size = needed;
    return enough;
}

/* GetLogicalProcessorInformation */
uint64_t processors_layout(Call *call)
{
    SYSTEM_LOGICAL_PROCESSOR_INFORMATION *entry = arg_pointer(call, 0);
    const Rule *rule = call->args[1] ? ask(call) : NULL;
    if (!rule)
        return call_real(call);
    if (!fits(entry, arg_pointer(call, 1), (count_of(rule) + 2) * sizeof *entry))
        return fail_with(ERROR_INSUFFICIENT_BUFFER);
    for (ULONG i = 0; i < count_of(rule); i++)
        *entry++ = (SYSTEM_LOGICAL_PROCESSOR_INFORMATION){.ProcessorMask = (ULONG_PTR)1 << i, .Relationship = RelationProcessorCore};
    *entry++ = (SYSTEM_LOGICAL_PROCESSOR_INFORMATION){.ProcessorMask = mask_of(rule), .Relationship = RelationProcessorPackage};
    *entry = (SYSTEM_LOGICAL_PROCESSOR_INFORMATION){.ProcessorMask = mask_of(rule), .Relationship = RelationNumaNode};
    return TRUE;
}

/* Writes the entries of one relationship, or of all, unless to is NULL. Returns their size. */
static DWORD write_layout(BYTE *to, const Rule *rule, LOGICAL_PROCESSOR_RELATIONSHIP wanted)
{
    static const LOGICAL_PROCESSOR_RELATIONSHIP wholes[] = {RelationProcessorPackage, RelationNumaNode, RelationGroup};
    const ULONG count = count_of(rule);
    DWORD size = 0;
    for (ULONG i = 0; i < count + COUNT(wholes); i++) {
        SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX entry;
        memset(&entry, 0, sizeof entry);
        entry.Relationship = i < count ? RelationProcessorCore : wholes[i - count];
        if (wanted != RelationAll && wanted != entry.Relationship)
            continue;
        entry.Size = offsetof(SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX, Processor) + sizeof entry.Processor;
        if (entry.Relationship == RelationGroup) {
            entry.Size = sizeof entry;
            entry.Group = (GROUP_RELATIONSHIP){1, 1, .GroupInfo = {{count, count, .ActiveProcessorMask = mask_of(rule)}}};
        } else {
            /* A node keeps its mask in the same place. */
            entry.Processor.GroupCount = 1;
            entry.Processor.GroupMask[0].Mask = i < count ? (ULONG_PTR)1 << i : mask_of(rule);
        }
        if (to)
            memcpy(to + size, &entry, entry.Size);
        size += entry.Size;
    }
    return size;
}

/* GetLogicalProcessorInformationEx */
uint64_t processors_layout_ex(Call *call)
{
    const Rule *rule = call->args[2] ? ask(call) : NULL;
    const DWORD needed = rule ? write_layout(NULL, rule, arg_ulong(call, 0)) : 0;
    if (!needed)
        return call_real(call);
    if (!fits(arg_pointer(call, 1), arg_pointer(call, 2), needed))
        return fail_with(ERROR_INSUFFICIENT_BUFFER);
    write_layout(arg_pointer(call, 1), rule, arg_ulong(call, 0));
    return TRUE;
}
