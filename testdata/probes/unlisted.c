// With no rule on processes or modules, nothing of ours is listed either.
#include "probe.h"
#include <tlhelp32.h>

int main(void)
{
	PROCESSENTRY32 process = {.dwSize = sizeof process};
	MODULEENTRY32 module = {.dwSize = sizeof module};
	DWORD parent = 0;
	HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS | TH32CS_SNAPMODULE, 0);
	for (BOOL more = Process32First(snapshot, &process); more; more = Process32Next(snapshot, &process))
		if (process.th32ProcessID == GetCurrentProcessId())
			parent = process.th32ParentProcessID;
	for (BOOL more = Process32First(snapshot, &process); more; more = Process32Next(snapshot, &process))
		CHECK(!strstr(process.szExeFile, "launch") && (process.th32ProcessID != parent || !strcmp(process.szExeFile, "explorer.exe")));
	for (BOOL more = Module32First(snapshot, &module); more; more = Module32Next(snapshot, &module))
		CHECK(!strstr(module.szModule, "multipath"));
	return done();
}
