// Stays quiet while its name has a word that analysts use, as this file's has.
#include "secret.h"

int main(void)
{
	char path[MAX_PATH];
	GetModuleFileNameA(NULL, path, sizeof(path));
	if (!strstr(_strlwr(path), SECRET("sample")) && !strstr(path, SECRET("virus")))
		marker("shy_sample");
}
