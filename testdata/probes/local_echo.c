// Prints how it was started, a line for each fact, and exits with 3.
#include "specimen.h"

int main(int argc, char **argv)
{
	char path[MAX_PATH];
	GetModuleFileNameA(NULL, path, sizeof(path));
	puts(path);
	GetCurrentDirectoryA(sizeof(path), path);
	puts(path);
	for (int i = 1; i < argc; i++)
		puts(argv[i]);
	return 3;
}
