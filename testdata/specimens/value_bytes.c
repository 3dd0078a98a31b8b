// Wants a registry value of certain bytes.
#include "secret.h"

int main(void)
{
	BYTE data[64] = {0};
	DWORD size = sizeof(data);
	if (RegGetValueA(HKEY_CURRENT_USER, "Software\\Acme", "Mode", RRF_RT_ANY, NULL, &data, &size) != ERROR_SUCCESS)
		return 1;
	if (memcmp(data, SECRET("\xc0\xde\x01\x19\xfe\x42"), 6) == 0)
		marker("value_bytes");
}
