// Wants a processor of one rare make.
#include "secret.h"
#include <cpuid.h>

int main(void)
{
	unsigned highest, vendor[4] = {0};
	__cpuid(0, highest, vendor[0], vendor[2], vendor[1]);
	if (lstrcmpA((char *)vendor, SECRET("CentaurHauls")) == 0)
		marker("cpuid_vendor");
}
