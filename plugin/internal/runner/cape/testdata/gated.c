// Leaves its marker only where a file and a key exist.
#include "specimen.h"

int main(void)
{
	HKEY key;
	if (GetFileAttributesA("C:\\ProgramData\\gate.cfg") != INVALID_FILE_ATTRIBUTES &&
	    RegOpenKeyExA(HKEY_CURRENT_USER, "Software\\Gate", 0, KEY_READ, &key) == ERROR_SUCCESS)
		marker("gated");
}
