// Sixteen threads ask at once, and all must get the same answer.
#include "specimen.h"

enum { THREADS = 16, ROUNDS = 20 };
static volatile LONG found;

static DWORD WINAPI ask(void *unused)
{
	(void)unused;
	for (int i = 0; i < ROUNDS; i++)
		if (GetFileAttributesA("C:\\ProgramData\\threads.cfg") != INVALID_FILE_ATTRIBUTES)
			InterlockedIncrement(&found);
	return 0;
}

int main(void)
{
	HANDLE threads[THREADS];
	for (int i = 0; i < THREADS; i++)
		threads[i] = CreateThread(NULL, 0, ask, NULL, 0, NULL);
	WaitForMultipleObjects(THREADS, threads, TRUE, INFINITE);
	if (found == THREADS * ROUNDS)
		marker("threads");
}
