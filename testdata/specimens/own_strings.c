// Compares digests only, so no hint can show the name. It does lie among the program's strings.
#include "secret.h"

static const char *volatile wanted = "bookkeeper";

int main(void)
{
	const DWORD expected = digest(wanted);
	char name[64] = "";
	DWORD size = sizeof(name);
	GetUserNameA(name, &size);
	if (digest(name) == expected)
		marker("own_strings");
}
