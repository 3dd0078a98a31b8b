// Runs its gate in a thread that it makes in a system program.
#include "emit.h"

int main(void)
{
	STARTUPINFOA startup = {.cb = sizeof(startup)};
	PROCESS_INFORMATION host;
	CreateProcessA("C:\\Windows\\System32\\hostname.exe", NULL, NULL, NULL, FALSE, CREATE_SUSPENDED, NULL, NULL, &startup, &host);
	LPTHREAD_START_ROUTINE gate = plant(host.hProcess, 0, "C:\\ProgramData\\injected.cfg", "C:\\ProgramData\\injected.marker");
	WaitForSingleObject(CreateRemoteThread(host.hProcess, NULL, 0, gate, NULL, 0, NULL), INFINITE);
	TerminateProcess(host.hProcess, 0);
}
