// cflags: -O2
// The compiler turns this memcmp into compares of whole words.
#include "specimen.h"

int main(void)
{
	char name[64] = "";
	DWORD size = sizeof(name);
	GetUserNameA(name, &size);
	if (memcmp(name, "accounts-payable", 16) == 0)
		marker("inlined_words");
}
