// Wants a machine that has been up for a week.
#include "specimen.h"

int main(void)
{
	if (GetTickCount64() / 86400000 >= 7 && GetTickCount64() / 86400000 < 12)
		marker("uptime");
}
