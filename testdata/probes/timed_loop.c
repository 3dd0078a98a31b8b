// Prints the microseconds that one round of file and registry calls takes.
#include "../specimens/specimen.h"

enum { ROUNDS = 3000 };

int main(void)
{
	LARGE_INTEGER frequency, start, end;
	char data[256];
	QueryPerformanceFrequency(&frequency);
	QueryPerformanceCounter(&start);
	for (int i = 0; i < ROUNDS; i++) {
		HKEY key;
		DWORD size = sizeof data;
		GetFileAttributesA("C:\\windows\\system.ini");
		HANDLE file = CreateFileA("C:\\windows\\win.ini", GENERIC_READ, FILE_SHARE_READ, NULL, OPEN_EXISTING, 0, NULL);
		ReadFile(file, data, sizeof data, &size, NULL);
		CloseHandle(file);
		RegOpenKeyExA(HKEY_LOCAL_MACHINE, "Software\\Microsoft\\Windows NT\\CurrentVersion", 0, KEY_READ, &key);
		RegQueryValueExA(key, "ProductName", NULL, NULL, (BYTE *)data, (size = sizeof data, &size));
		RegCloseKey(key);
	}
	QueryPerformanceCounter(&end);
	printf("%f\n", 1e6 * (end.QuadPart - start.QuadPart) / frequency.QuadPart / ROUNDS);
}
