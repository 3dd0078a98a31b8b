// Stops at any process, file or key of its blacklists. Two of them are on every machine.
#include "specimen.h"
#include <tlhelp32.h>

static const char *const tools[] = {"wireshark.exe", "procmon.exe", "ollydbg.exe", "x64dbg.exe", "services.exe", "idaq.exe"};
static const char *const files[] = {"C:\\Windows\\System32\\drivers\\vmmouse.sys", "C:\\agent.py", "C:\\Windows\\win.ini", "C:\\analysis"};

int main(void)
{
	PROCESSENTRY32 entry = {.dwSize = sizeof(entry)};
	HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
	for (BOOL more = Process32First(snapshot, &entry); more; more = Process32Next(snapshot, &entry))
		for (size_t i = 0; i < ARRAYSIZE(tools); i++)
			if (!_stricmp(entry.szExeFile, tools[i]))
				return 0;
	for (size_t i = 0; i < ARRAYSIZE(files); i++)
		if (GetFileAttributesA(files[i]) != INVALID_FILE_ATTRIBUTES)
			return 0;
	HKEY key;
	if (RegOpenKeyA(HKEY_LOCAL_MACHINE, "Software\\Oracle\\VirtualBox Guest Additions", &key) != ERROR_SUCCESS)
		marker("blacklist");
}
