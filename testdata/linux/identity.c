// Acts as root on one host.
#include "specimen.h"

int main(void)
{
	char host[65];
	if (geteuid() == 0 && gethostname(host, sizeof(host)) == 0 && strcmp(host, "build-07") == 0)
		marker("identity");
	return 0;
}
