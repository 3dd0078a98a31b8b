// ci: search
// Runs its gate from allocated memory, at another address each time.
#define _CRT_RAND_S
#include "emit.h"
#include <stdlib.h>

int main(void)
{
	unsigned offset;
	rand_s(&offset);
	plant(GetCurrentProcess(), offset % 0x100000, "C:\\ProgramData\\allocated.cfg", "C:\\ProgramData\\allocated.marker")(NULL);
}
