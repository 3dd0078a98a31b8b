// Wants a large server.
#include "specimen.h"

int main(void)
{
	SYSTEM_INFO system;
	MEMORYSTATUSEX memory = {.dwLength = sizeof(memory)};
	GetSystemInfo(&system);
	if (system.dwNumberOfProcessors >= 24 && GlobalMemoryStatusEx(&memory) && memory.ullTotalPhys >> 30 >= 100)
		marker("server");
}
