// Acts where an application is installed, and asks from a thread of a daemon.
#include "specimen.h"
#include <pthread.h>

static void *look(void *unused)
{
	if (access("/usr/share/ledger/licence.key", R_OK) == 0)
		marker("file");
	return unused;
}

int main(void)
{
	pthread_t thread;
	if (fork() != 0)
		return 0;
	pthread_create(&thread, NULL, look, NULL);
	return pthread_join(thread, NULL);
}
