// Asks about the machine, and does the same whatever it hears, under a new name each time.
#include "specimen.h"

int main(void)
{
	char text[MAX_PATH];
	DWORD size = sizeof(text);
	HKEY key;
	GetUserNameA(text, &size);
	GetFileAttributesA("C:\\ProgramData\\ignored.cfg");
	RegOpenKeyExA(HKEY_CURRENT_USER, "Software\\Ignored", 0, KEY_READ, &key);
	OpenMutexA(SYNCHRONIZE, FALSE, "Ignored");

	LARGE_INTEGER counter;
	QueryPerformanceCounter(&counter);
	_snprintf(text, sizeof(text), "%08lx", counter.LowPart * 2654435761u);
	marker(text);
}
