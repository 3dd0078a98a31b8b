// Acts on one day of the year, from a year far off.
#include "specimen.h"

int main(void)
{
	SYSTEMTIME now;
	GetSystemTime(&now);
	if (now.wYear >= 2040 && now.wMonth == 4 && now.wDay == 26)
		marker("anniversary");
}
