// Acts only when it is not elevated.
#include "specimen.h"

int main(void)
{
	HANDLE token;
	DWORD elevated = TRUE, size;
	OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token);
	GetTokenInformation(token, TokenElevation, &elevated, sizeof(elevated), &size);
	if (!elevated)
		marker("admin");
}
