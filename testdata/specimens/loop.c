// Asks one query a million times before it comes to its gate.
#include "specimen.h"

int main(void)
{
	WCHAR value[8];
	for (int i = 0; i < 1000000; i++)
		GetEnvironmentVariableW(L"OS", value, 8);
	if (GetFileAttributesA("C:\\ProgramData\\loop.cfg") != INVALID_FILE_ATTRIBUTES)
		marker("loop");
}
