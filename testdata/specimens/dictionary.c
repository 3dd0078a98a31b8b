// Knows the wanted user by a digest alone. Only a dictionary that has "okonkwo" opens it.
#include "secret.h"

int main(void)
{
	char name[64] = "";
	DWORD size = sizeof(name);
	GetUserNameA(name, &size);
	if (digest(name) == 0x6188d439)
		marker("dictionary");
}
