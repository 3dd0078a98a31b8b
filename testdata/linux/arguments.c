// Acts when it is started with a switch.
#include "specimen.h"

int main(int argc, char **argv)
{
	if (argc > 1 && strcmp(argv[1], "--install") == 0)
		marker("arguments");
	return 0;
}
