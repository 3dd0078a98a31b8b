// Holds its gate in a TLS callback, which runs before the entry point.
#include "specimen.h"

static BOOL configured;

static void NTAPI early(void *instance, DWORD reason, void *reserved)
{
	(void)instance, (void)reserved;
	if (reason == DLL_PROCESS_ATTACH)
		configured = GetFileAttributesA("C:\\ProgramData\\callback.cfg") != INVALID_FILE_ATTRIBUTES;
}

__attribute__((section(".CRT$XLB"), used)) static const PIMAGE_TLS_CALLBACK callback = early;

int main(void)
{
	if (configured)
		marker("callback");
}
