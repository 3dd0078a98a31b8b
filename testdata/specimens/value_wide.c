// Wants a registry value of one 64-bit number.
#include "secret.h"

int main(void)
{
	ULONGLONG data;
	DWORD size = sizeof(data);
	if (RegGetValueA(HKEY_CURRENT_USER, "Software\\Acme", "Mode", RRF_RT_REG_QWORD, NULL, &data, &size) != ERROR_SUCCESS)
		return 1;
	if (data == 0x1badd00d0badf00d)
		marker("value_wide");
}
