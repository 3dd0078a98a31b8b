// Waits for the mouse to move.
#include "specimen.h"

int main(void)
{
	POINT before = {0}, after = {0};
	GetCursorPos(&before);
	Sleep(50);
	GetCursorPos(&after);
	if (before.x != after.x || before.y != after.y)
		marker("cursor");
}
