// Builds the wanted name on the stack, and compares it in a loop of its own.
#include "specimen.h"

int main(void)
{
	volatile char wanted[10];
	char name[64] = "";
	DWORD size = sizeof(name);
	GetUserNameA(name, &size);
	wanted[0] = 't', wanted[1] = 'r', wanted[2] = 'e', wanted[3] = 'a', wanted[4] = 's';
	wanted[5] = 'u', wanted[6] = 'r', wanted[7] = 'e', wanted[8] = 'r', wanted[9] = 0;
	for (size_t i = 0; i < sizeof(wanted); i++)
		if (name[i] != wanted[i])
			return 1;
	marker("stack_string");
}
