// Waits for a click.
#include "specimen.h"

int main(void)
{
	int looks = 0;
	while (looks < 5 && !(GetAsyncKeyState(VK_LBUTTON) & 0x8000))
		looks++;
	if (looks < 5)
		marker("clicks");
}
