// cflags: -shared
// A DLL sample, with one gate in DllMain and one in its export.
#include "specimen.h"

static BOOL configured;

BOOL WINAPI DllMain(HINSTANCE instance, DWORD reason, void *reserved)
{
	(void)instance, (void)reserved;
	if (reason == DLL_PROCESS_ATTACH)
		configured = fopen("C:\\ProgramData\\library.cfg", "r") != NULL;
	return TRUE;
}

__declspec(dllexport) void CALLBACK Start(HWND window, HINSTANCE instance, char *arguments, int show)
{
	(void)window, (void)instance, (void)arguments, (void)show;
	if (configured && OpenMutexA(SYNCHRONIZE, FALSE, "Host"))
		marker("library");
}
