// Falls back to another file when a write to a file with a random name fails.
#define _CRT_RAND_S
#include "specimen.h"
#include <stdlib.h>

int main(void)
{
	char path[MAX_PATH];
	unsigned random;
	DWORD written = 0;
	rand_s(&random);
	sprintf(path, "C:\\ProgramData\\%08x.tmp", random);
	WriteFile(CreateFileA(path, GENERIC_WRITE, 0, NULL, CREATE_ALWAYS, 0, NULL), "data", 4, &written, NULL);
	if (written != 4)
		marker("unwritten");
}
