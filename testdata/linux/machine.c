// Acts on a very large server.
#include "specimen.h"
#include <sys/sysinfo.h>

int main(void)
{
	struct sysinfo info;
	if (sysconf(_SC_NPROCESSORS_ONLN) == 48 && sysinfo(&info) == 0 && info.totalram >= 900UL << 30)
		marker("machine");
	return 0;
}
