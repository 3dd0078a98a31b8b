// ci: search
// Stays quiet under a debugger, and waits for a wallet's window.
#include "specimen.h"

int main(void)
{
	if (!FindWindowA("OLLYDBG", NULL) && FindWindowA(NULL, "Acme Wallet"))
		marker("window");
}
