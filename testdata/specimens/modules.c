// Looks through its own modules for that of a host product.
#include "secret.h"
#include <tlhelp32.h>

int main(void)
{
	MODULEENTRY32 module = {.dwSize = sizeof(module)};
	HANDLE list = CreateToolhelp32Snapshot(TH32CS_SNAPMODULE, 0);
	for (BOOL more = Module32First(list, &module); more; more = Module32Next(list, &module))
		if (!lstrcmpiA(module.szModule, SECRET("ledgerhost.dll")))
			marker("modules");
}
