// Acts only beside a companion's pipe.
#include "specimen.h"

int main(void)
{
	if (CreateFileA("\\\\.\\pipe\\companion", GENERIC_READ | GENERIC_WRITE, 0, NULL, OPEN_EXISTING, 0, NULL) != INVALID_HANDLE_VALUE)
		marker("pipe");
}
