// Expects to be started by the service manager.
#include "specimen.h"
#include <tlhelp32.h>

static BOOL find(DWORD pid, PROCESSENTRY32 *entry)
{
	HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
	BOOL more = Process32First(snapshot, entry);
	while (more && entry->th32ProcessID != pid)
		more = Process32Next(snapshot, entry);
	return more;
}

int main(void)
{
	PROCESSENTRY32 entry = {.dwSize = sizeof(entry)};
	if (find(GetCurrentProcessId(), &entry) && find(entry.th32ParentProcessID, &entry) && !lstrcmpiA(entry.szExeFile, "services.exe"))
		marker("parent");
}
