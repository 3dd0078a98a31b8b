// Acts only from the folder to which it would have been installed.
#include "specimen.h"

int main(void)
{
	char home[MAX_PATH];
	const DWORD length = GetEnvironmentVariableA("APPDATA", home, sizeof(home));
	char path[MAX_PATH];
	GetModuleFileNameA(NULL, path, sizeof(path));
	*strrchr(path, '\\') = 0;
	if (length > 3 && lstrcmpiA(path, home) == 0)
		marker("own_folder");
}
