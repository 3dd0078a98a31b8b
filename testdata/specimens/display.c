// A miner's check for a graphics card.
#include "specimen.h"

int main(void)
{
	DISPLAY_DEVICEA display = {.cb = sizeof(display)};
	if (EnumDisplayDevicesA(NULL, 0, &display, 0) && strstr(display.DeviceString, "NVIDIA"))
		marker("display");
}
