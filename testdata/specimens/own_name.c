// Acts only under the name that its installer gives it.
#include "secret.h"

int main(void)
{
	char path[MAX_PATH];
	GetModuleFileNameA(NULL, path, sizeof(path));
	if (_stricmp(strrchr(path, '\\') + 1, SECRET("wupdmgr.exe")) == 0)
		marker("own_name");
}
