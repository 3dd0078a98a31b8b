// cflags: -lshlwapi
// Searches the names of the installed software's keys.
#include "secret.h"
#include <shlwapi.h>

int main(void)
{
	HKEY key;
	char name[256];
	RegOpenKeyExA(HKEY_LOCAL_MACHINE, "Software", 0, KEY_READ, &key);
	for (DWORD i = 0; RegEnumKeyA(key, i, name, sizeof(name)) == ERROR_SUCCESS; i++)
		if (StrStrIA(name, SECRET("Tillworks")))
			marker("magic_subkey");
}
