// Reads a switch from a key that does not exist.
#include "specimen.h"

int main(void)
{
	DWORD enabled = 0, size = sizeof(enabled);
	if (!RegGetValueA(HKEY_CURRENT_USER, "Software\\Acme\\Agent", "Enabled", RRF_RT_ANY, NULL, &enabled, &size) && enabled)
		marker("setting");
}
