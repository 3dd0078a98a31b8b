// ci: search
// Acts only where a mail client is running.
#include "specimen.h"
#include <tlhelp32.h>

int main(void)
{
	PROCESSENTRY32 entry = {.dwSize = sizeof(entry)};
	HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
	for (BOOL more = Process32First(snapshot, &entry); more; more = Process32Next(snapshot, &entry))
		if (!lstrcmpiA(entry.szExeFile, "thunderbird.exe"))
			marker("process");
}
