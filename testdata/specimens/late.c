// Asks through a DLL that it loads late, after unloading it once, and through an API set.
#include "specimen.h"

typedef BOOL WINAPI PathExists(const char *);
typedef HANDLE WINAPI MutexOpener(DWORD, BOOL, const WCHAR *);

int main(void)
{
	FreeLibrary(LoadLibraryA("shlwapi.dll"));
	PathExists *exists = (void *)GetProcAddress(LoadLibraryA("shlwapi.dll"), "PathFileExistsA");
	MutexOpener *open = (void *)GetProcAddress(LoadLibraryA("api-ms-win-core-synch-l1-1-0.dll"), "OpenMutexW");
	if (exists("C:\\ProgramData\\late.cfg") && open(SYNCHRONIZE, FALSE, L"Late"))
		marker("late");
}
