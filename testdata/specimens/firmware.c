// Looks for a real maker in the SMBIOS table.
#include "specimen.h"

int main(void)
{
	static char table[65536];
	UINT size = GetSystemFirmwareTable(0x52534d42, 0, table, sizeof(table)), at = 0;
	while (at < size && strncmp(table + at, "Dell", 4))
		at++;
	if (at < size)
		marker("firmware");
}
