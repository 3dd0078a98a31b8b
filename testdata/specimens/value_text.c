// Wants a registry value of one text.
#include "secret.h"

int main(void)
{
	char data[64];
	DWORD size = sizeof(data);
	if (RegGetValueA(HKEY_CURRENT_USER, "Software\\Acme", "Mode", RRF_RT_REG_SZ, NULL, &data, &size) != ERROR_SUCCESS)
		return 1;
	if (strcmp(data, SECRET("harvest-7")) == 0)
		marker("value_text");
}
