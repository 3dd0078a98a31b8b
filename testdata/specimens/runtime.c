// cflags: -lshlwapi
// Asks through C library and shell functions that the catalog does not name.
#include "specimen.h"
#include <shlwapi.h>
#include <sys/stat.h>

int main(void)
{
	struct _stat status;
	if (!_stat("C:\\ProgramData\\runtime.cfg", &status) && SHRegGetBoolUSValueA("Software\\Acme", "Enabled", FALSE, FALSE))
		marker("runtime");
}
