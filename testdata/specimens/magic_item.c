// Looks for one folder among those of Program Files.
#include "secret.h"

int main(void)
{
	WIN32_FIND_DATAA entry;
	HANDLE list = FindFirstFileA("C:\\Program Files\\*", &entry);
	for (BOOL more = list != INVALID_HANDLE_VALUE; more; more = FindNextFileA(list, &entry))
		if (_stricmp(entry.cFileName, SECRET("Ledgerline")) == 0)
			marker("magic_item");
}
