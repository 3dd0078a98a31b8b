// Takes a second way only where its first file cannot be written.
#include "specimen.h"

int main(void)
{
	FILE *first = fopen("/run/updater.pid", "w");
	if (!first || fputs("1\n", first) < 0 || fclose(first) != 0)
		marker("fallback");
	return 0;
}
