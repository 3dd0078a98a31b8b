// Outwaits a sandbox, and checks that the time has really passed.
#include "specimen.h"
#include <time.h>

int main(void)
{
	time_t before = time(NULL);
	sleep(900);
	if (time(NULL) - before >= 900)
		marker("stall");
	return 0;
}
