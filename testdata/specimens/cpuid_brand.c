// Wants the processor of one model of cash register.
#include "secret.h"
#include <cpuid.h>

int main(void)
{
	unsigned name[13] = {0};
	for (int i = 0; i < 3; i++)
		__cpuid(0x80000002 + i, name[4 * i], name[4 * i + 1], name[4 * i + 2], name[4 * i + 3]);
	if (strstr((char *)name, SECRET("Celeron(R) J1900")))
		marker("cpuid_brand");
}
