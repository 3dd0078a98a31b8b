// Starts a copy of itself under a random name. The copy deletes the original, and holds the gate.
#define _CRT_RAND_S
#include "specimen.h"
#include <stdlib.h>

int main(int argc, char **argv)
{
	char self[MAX_PATH], copy[MAX_PATH], command[3 * MAX_PATH];
	if (argc == 3) {
		WaitForSingleObject((HANDLE)(INT_PTR)atoi(argv[2]), INFINITE);
		if (DeleteFileA(argv[1]) && OpenMutexA(SYNCHRONIZE, FALSE, "Stage2"))
			marker("dropper");
		return 0;
	}

	unsigned random;
	STARTUPINFOA startup = {.cb = sizeof(startup)};
	PROCESS_INFORMATION child;
	rand_s(&random);
	GetModuleFileNameA(NULL, self, sizeof(self));
	sprintf(copy, "C:\\ProgramData\\%08x.exe", random);
	sprintf(command, "copy \"%s\" %d", self, (int)(INT_PTR)OpenProcess(SYNCHRONIZE, TRUE, GetCurrentProcessId()));
	return !CopyFileA(self, copy, FALSE) || !CreateProcessA(copy, command, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &child);
}
