// cflags: -lws2_32 -lwininet
// Wants to be online, its kill switch unregistered and its server there.
#include "specimen.h"
#include <wininet.h>

int main(void)
{
	WSADATA data;
	DWORD flags;
	if (!InternetGetConnectedState(&flags, 0) || WSAStartup(0x202, &data) || gethostbyname("kill-switch.test"))
		return 0;
	if (gethostbyname("updates.acme.test"))
		marker("online");
}
