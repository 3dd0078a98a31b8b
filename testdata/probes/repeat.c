// repeat CALLS SUBJECTS asks that often, from one site, about that many files in turn.
#include "../specimens/specimen.h"
#include <stdlib.h>

int main(int argc, char **argv)
{
	char path[32];
	for (int i = 0; argc == 3 && i < atoi(argv[1]); i++) {
		sprintf(path, "C:\\%d.cfg", i % atoi(argv[2]));
		GetFileAttributesA(path);
	}
	OpenMutexA(SYNCHRONIZE, FALSE, "afterwards");
}
