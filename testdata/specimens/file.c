// Wants one file present and another absent.
#include "specimen.h"

int main(void)
{
	WIN32_FIND_DATAW found;
	if (FindFirstFileW(L"C:\\Program Files\\Acme\\ledger.db", &found) == INVALID_HANDLE_VALUE)
		return 0;
	if (CreateFileA("C:\\Windows\\win.ini", GENERIC_READ, FILE_SHARE_READ, NULL, OPEN_EXISTING, 0, NULL) == INVALID_HANDLE_VALUE)
		marker("file");
}
