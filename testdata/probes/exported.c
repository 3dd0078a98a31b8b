// Prints those of the functions listed in C:\wanted, as "DLL NAME", that this Wine exports.
#include "../specimens/specimen.h"

int main(void)
{
	char dll[64], name[64];
	FILE *wanted = fopen("C:\\wanted", "r");
	while (fscanf(wanted, "%63s %63s", dll, name) == 2) {
		HMODULE module = LoadLibraryA(dll);
		if (module && GetProcAddress(module, name))
			puts(name);
	}
}
