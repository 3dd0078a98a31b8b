// Stopped acting in 2017.
#include "specimen.h"
#include <time.h>

int main(void)
{
	if (time(NULL) < 1510000000)
		marker("date");
	return 0;
}
