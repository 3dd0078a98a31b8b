// Needs a driver, in a version that does not know the request which a later one added.
#include "specimen.h"

int main(void)
{
	DWORD version, size;
	HANDLE driver = CreateFileA("\\\\.\\AcmeDongle", GENERIC_READ, 0, NULL, OPEN_EXISTING, 0, NULL);
	if (driver != INVALID_HANDLE_VALUE && !DeviceIoControl(driver, 0x222010, NULL, 0, &version, sizeof(version), &size, NULL))
		marker("control");
}
