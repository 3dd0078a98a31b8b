// cflags: -lsetupapi
// Looks through the Plug and Play devices for a card reader.
#include "secret.h"
#include <setupapi.h>

int main(void)
{
	char name[256];
	SP_DEVINFO_DATA device = {.cbSize = sizeof(device)};
	HDEVINFO set = SetupDiGetClassDevsA(NULL, NULL, NULL, DIGCF_ALLCLASSES | DIGCF_PRESENT);
	for (DWORD i = 0; SetupDiEnumDeviceInfo(set, i, &device); i++)
		if (SetupDiGetDeviceRegistryPropertyA(set, &device, SPDRP_DEVICEDESC, NULL, (BYTE *)name, sizeof(name), NULL) &&
		    strstr(name, SECRET("Smart Card Reader")))
			marker("device");
}
