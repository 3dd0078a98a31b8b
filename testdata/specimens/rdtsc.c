// ci: search
// Times cpuid, which is slow in a virtual machine. Its limit is one that bare metal misses too,
// so that it is shut on any machine that runs the tests.
#include "specimen.h"
#include <cpuid.h>
#include <x86intrin.h>

int main(void)
{
	unsigned a, b, c, d;
	for (int i = 0; i < 10; i++) {
		const ULONGLONG start = __rdtsc();
		__cpuid(0, a, b, c, d);
		if (__rdtsc() - start > 60)
			return 1;
	}
	marker("rdtsc");
}
