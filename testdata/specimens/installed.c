// Takes a machine with few installed programs for a sandbox.
#include "specimen.h"

int main(void)
{
	HKEY key;
	DWORD count = 0;
	RegOpenKeyExW(HKEY_LOCAL_MACHINE, L"Software\\Microsoft\\Windows\\CurrentVersion\\Uninstall", 0, KEY_READ, &key);
	RegQueryInfoKeyW(key, NULL, NULL, NULL, &count, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
	if (count > 4)
		marker("installed");
}
