// Wants a disk of about a terabyte.
#include "specimen.h"

int main(void)
{
	ULARGE_INTEGER total;
	if (GetDiskFreeSpaceExA("C:\\", NULL, &total, NULL) && total.QuadPart >> 30 > 990 && total.QuadPart >> 30 < 1005)
		marker("disk");
}
