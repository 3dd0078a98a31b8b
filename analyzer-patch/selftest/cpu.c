/* What instructions tell, which only traps can answer. */
#include "question.h"

#include <cpuid.h>

enum { HYPERVISOR_LEAF = 0x40000000 };

QUESTION(hypervisor, "hypervisor")
{
    unsigned a, b, c, d;
    __cpuid(1, a, b, c, d);
    say_number(answer, c >> 31);
}

QUESTION(hypervisor_vendor, "hypervisor-vendor")
{
    unsigned a, name[3];
    __cpuid(HYPERVISOR_LEAF, a, name[0], name[1], name[2]);
    memcpy(answer, name, sizeof name);
}

QUESTION(cpu_vendor, "cpu-vendor")
{
    unsigned a, name[3];
    __cpuid(0, a, name[0], name[2], name[1]);
    memcpy(answer, name, sizeof name);
}

QUESTION(cpu_brand, "cpu-brand")
{
    unsigned name[3][4];
    for (unsigned i = 0; i < 3; i++)
        __cpuid(0x80000002 + i, name[i][0], name[i][1], name[i][2], name[i][3]);
    memcpy(answer, name, sizeof name);
}

/* The least of a few, since the thread may be preempted between two readings. */
QUESTION(cycles, "cycles")
{
    unsigned long long least = -1;
    for (int i = 0; i < 8; i++) {
        const unsigned long long before = __builtin_ia32_rdtsc(), taken = __builtin_ia32_rdtsc() - before;
        least = min(least, taken);
    }
    say_number(answer, least);
}
