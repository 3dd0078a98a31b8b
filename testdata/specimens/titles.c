// Looks through the titles of all windows for a mail client's.
#include "specimen.h"

static BOOL CALLBACK visit(HWND window, LPARAM unused)
{
	char title[256] = "";
	GetWindowTextA(window, title, sizeof(title));
	if (strstr(title, "Outlook"))
		marker("titles");
	return !unused;
}

int main(void)
{
	EnumWindows(visit, 0);
}
