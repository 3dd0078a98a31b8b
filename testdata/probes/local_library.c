// cflags: -shared -Wl,--kill-at
// Each export prints its name.
#include "specimen.h"

__declspec(dllexport) void WINAPI first(void)
{
	marker("first");
}

__declspec(dllexport) void WINAPI second(void)
{
	marker("second");
}
