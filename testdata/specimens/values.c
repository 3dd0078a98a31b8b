// Looks through the programs that start with Windows for one product's.
#include "secret.h"

int main(void)
{
	HKEY run;
	char name[256];
	if (RegOpenKeyExA(HKEY_LOCAL_MACHINE, "Software\\Microsoft\\Windows\\CurrentVersion\\Run", 0, KEY_READ, &run))
		return 1;
	for (DWORD i = 0, size = sizeof(name); !RegEnumValueA(run, i, name, &size, NULL, NULL, NULL, NULL); i++, size = sizeof(name))
		if (!_stricmp(name, SECRET("TillAgent")))
			marker("values");
}
