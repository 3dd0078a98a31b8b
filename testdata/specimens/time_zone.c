// Runs in Japan's time zone only.
#include "specimen.h"

int main(void)
{
	TIME_ZONE_INFORMATION zone;
	GetTimeZoneInformation(&zone);
	if (zone.Bias == -540)
		marker("time_zone");
}
