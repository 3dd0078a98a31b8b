// Is bound to the machine that it was first installed on.
#include "specimen.h"

int main(void)
{
	DWORD serial;
	if (GetVolumeInformationA("C:\\", NULL, 0, &serial, NULL, NULL, NULL, 0) && serial == 0x5a3c1c11)
		marker("volume_serial");
}
