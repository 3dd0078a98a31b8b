// Looks for one running program.
#include "secret.h"
#include <tlhelp32.h>

int main(void)
{
	PROCESSENTRY32 entry = {.dwSize = sizeof(entry)};
	HANDLE list = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
	for (BOOL more = Process32First(list, &entry); more; more = Process32Next(list, &entry))
		if (lstrcmpiA(entry.szExeFile, SECRET("tillpos.exe")) == 0)
			marker("magic_process");
}
