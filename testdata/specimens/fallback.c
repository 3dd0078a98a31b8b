// ci: search
// Has a second way to persist, which it takes only when the first fails.
#include "specimen.h"

int main(void)
{
	HKEY run;
	RegOpenKeyExA(HKEY_CURRENT_USER, "Software", 0, KEY_SET_VALUE, &run);
	if (run && RegSetValueExA(run, "Acme", 0, REG_SZ, (BYTE *)"acme.exe", 9) == ERROR_ACCESS_DENIED)
		marker("fallback");
}
