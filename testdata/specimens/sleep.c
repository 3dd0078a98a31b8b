// timeout: short
// Sleeps past the run's timeout, and checks that the time really passed.
#include "specimen.h"

int main(void)
{
	DWORD before = GetTickCount();
	Sleep(600000);
	if (GetTickCount() - before >= 599000)
		marker("sleep");
}
