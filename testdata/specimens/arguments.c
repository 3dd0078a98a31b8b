// Wants a switch as its first argument.
#include "secret.h"

int main(int argc, char **argv)
{
	if (argc > 1 && strcmp(argv[1], SECRET("--deploy")) == 0)
		marker("arguments");
}
