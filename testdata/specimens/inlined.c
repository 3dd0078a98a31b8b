// Compares the computer's name a character at a time, with no call and no string.
#include "specimen.h"

int main(void)
{
	char name[64] = "";
	DWORD size = sizeof(name);
	GetComputerNameA(name, &size);
	if (name[0] == 'T' && name[1] == 'I' && name[2] == 'L' && name[3] == 'L' && name[4] == '-' && name[5] == '0' && name[6] == '4')
		marker("inlined");
}
