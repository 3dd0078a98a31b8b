// Crashes, whichever way its gate goes.
#include "specimen.h"

int *volatile nowhere;

int main(void)
{
	if (GetFileAttributesA("C:\\ProgramData\\crash.cfg") != INVALID_FILE_ATTRIBUTES)
		marker("crash");
	return *nowhere;
}
