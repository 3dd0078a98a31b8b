// ci: search
// Wants one user, and compares an upper-case, wide copy of the name.
#include "secret.h"

int main(void)
{
	WCHAR wide[64], wanted[64];
	char name[64] = "";
	DWORD size = sizeof(name);
	GetUserNameA(name, &size);
	MultiByteToWideChar(CP_ACP, 0, _strupr(name), -1, wide, 64);
	MultiByteToWideChar(CP_ACP, 0, SECRET("KOWALCZYK"), -1, wanted, 64);
	if (lstrcmpW(wide, wanted) == 0)
		marker("magic_name");
}
