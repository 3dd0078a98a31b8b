// cflags: -lmpr
// Needs Windows' own WebDAV client, to fetch its next stage through.
#include "secret.h"

int main(void)
{
	char name[64];
	DWORD size = sizeof(name);
	if (WNetGetProviderNameA(WNNC_NET_DAV, name, &size) == NO_ERROR && !lstrcmpiA(name, SECRET("Web Client Network")))
		marker("provider");
}
