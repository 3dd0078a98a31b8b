// Compares the user's name with an encrypted table, which is never decrypted.
#include "specimen.h"

static const BYTE table[] = {0xc9, 0xce, 0xc0, 0xcf, 0xd3, 0xd4, 0xcf, 0xce, 0xc1, 0xd3, 0xa7};

int main(void)
{
	char name[64] = "";
	DWORD size = sizeof(name);
	GetUserNameA(name, &size);
	for (size_t i = 0; i < sizeof(table); i++)
		if (((BYTE)name[i] ^ 0xa7) != table[i])
			return 1;
	marker("byte_loop");
}
