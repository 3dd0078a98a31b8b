// Wants a laptop.
#include "specimen.h"

int main(void)
{
	SYSTEM_POWER_STATUS power;
	if (GetSystemPowerStatus(&power) && !(power.BatteryFlag & BATTERY_FLAG_NO_BATTERY))
		marker("battery");
}
