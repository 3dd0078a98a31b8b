// Acts on one maker's hardware.
#include "specimen.h"

int main(void)
{
	char vendor[64];
	FILE *file = fopen("/sys/class/dmi/id/sys_vendor", "r");
	if (file && fgets(vendor, sizeof(vendor), file) && strstr(vendor, "Contoso Ltd"))
		marker("contents");
	return 0;
}
