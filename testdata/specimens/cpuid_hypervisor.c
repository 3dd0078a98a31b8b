// Wants the hypervisor bit, and one hypervisor's name, so that it is shut on any machine that runs the tests.
#include "specimen.h"
#include <cpuid.h>

int main(void)
{
	unsigned a, b, c, d;
	__cpuid(0x40000000, a, b, c, d);
	if (b != 0x76796862 || c != 0x68622065 || d != 0x20657679)
		return 1;
	__cpuid(1, a, b, c, d);
	if (c >> 31)
		marker("cpuid_hypervisor");
}
