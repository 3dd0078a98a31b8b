// Takes a small screen for a sandbox's.
#include "specimen.h"

int main(void)
{
	if (GetSystemMetrics(SM_CXSCREEN) > 1600 && GetSystemMetrics(SM_CYSCREEN) > 900)
		marker("screen");
}
