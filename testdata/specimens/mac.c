// cflags: -liphlpapi
// Wants a network adapter, and none of a hypervisor's.
#include "specimen.h"
#include <iphlpapi.h>

int main(void)
{
	static IP_ADAPTER_INFO adapters[16];
	ULONG size = sizeof(adapters);
	if (GetAdaptersInfo(adapters, &size))
		return 0;
	for (IP_ADAPTER_INFO *adapter = adapters; adapter; adapter = adapter->Next)
		if (!memcmp(adapter->Address, "\x08\x00\x27", 3) || !memcmp(adapter->Address, "\x00\x0c\x29", 3))
			return 0;
	marker("mac");
}
