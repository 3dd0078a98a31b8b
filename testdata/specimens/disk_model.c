// Wants the system's disk to be of one make.
#include "secret.h"
#include <winioctl.h>

int main(void)
{
	static union {
		STORAGE_DEVICE_DESCRIPTOR head;
		char bytes[1024];
	} answer;
	DWORD size;
	STORAGE_PROPERTY_QUERY query = {.PropertyId = StorageDeviceProperty, .QueryType = PropertyStandardQuery};
	HANDLE disk = CreateFileA("\\\\.\\PhysicalDrive0", 0, FILE_SHARE_READ | FILE_SHARE_WRITE, NULL, OPEN_EXISTING, 0, NULL);
	if (DeviceIoControl(disk, IOCTL_STORAGE_QUERY_PROPERTY, &query, sizeof(query), &answer, sizeof(answer), &size, NULL) &&
	    strstr(answer.bytes + answer.head.ProductIdOffset, SECRET("KINGSTON")))
		marker("disk_model");
}
