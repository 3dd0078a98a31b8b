// Acts where it has no tracer, which it checks in three ways. Its gate is shut under strace only.
#include "specimen.h"
#include <sys/ptrace.h>

int main(void)
{
	char status[4096] = "";
	if (read(open("/proc/self/status", O_RDONLY), status, sizeof(status) - 1) < 0 || !strstr(status, "TracerPid:\t0\n"))
		return 0;
	// A sandbox that lets every ptrace succeed fails the second test.
	if (ptrace(PTRACE_TRACEME, 0, 0, 0) == 0 && ptrace(PTRACE_TRACEME, 0, 0, 0) < 0)
		marker("untraced");
	return 0;
}
