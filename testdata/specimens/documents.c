// Takes a machine with few documents for a sandbox.
#include "specimen.h"

int main(void)
{
	WIN32_FIND_DATAA found;
	int count = 0;
	HANDLE search = FindFirstFileA("C:\\users\\Public\\Documents\\*.docx", &found);
	for (BOOL more = search != INVALID_HANDLE_VALUE; more; more = FindNextFileA(search, &found))
		count++;
	if (count >= 3)
		marker("documents");
}
