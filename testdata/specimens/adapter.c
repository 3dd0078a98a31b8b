// cflags: -liphlpapi
// Wants a wireless adapter, which no sandbox has.
#include "secret.h"
#include <iphlpapi.h>

int main(void)
{
	static IP_ADAPTER_INFO adapters[16];
	ULONG size = sizeof(adapters);
	if (GetAdaptersInfo(adapters, &size))
		return 0;
	for (IP_ADAPTER_INFO *adapter = adapters; adapter; adapter = adapter->Next)
		if (strstr(adapter->Description, SECRET("Wireless")))
			marker("adapter");
}
