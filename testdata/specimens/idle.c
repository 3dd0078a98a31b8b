// Acts only if someone has just used the machine.
#include "specimen.h"

int main(void)
{
	LASTINPUTINFO last = {.cbSize = sizeof(last)};
	if (GetLastInputInfo(&last) && last.dwTime && GetTickCount() - last.dwTime < 20000)
		marker("idle");
}
