// Acts only while the user is at a bank's site.
#include "specimen.h"

int main(void)
{
	char title[256] = "";
	GetWindowTextA(GetForegroundWindow(), title, sizeof(title));
	if (strstr(title, "Bank"))
		marker("foreground");
}
