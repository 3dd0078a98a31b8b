// Runs on Windows XP only.
#include "specimen.h"

int main(void)
{
	OSVERSIONINFOA version = {.dwOSVersionInfoSize = sizeof(version)};
	GetVersionExA(&version);
	if (version.dwMajorVersion == 5)
		marker("version");
}
