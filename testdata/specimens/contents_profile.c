// Wants a setting in an INI file.
#include "secret.h"

int main(void)
{
	char role[64];
	GetPrivateProfileStringA("Agent", "Role", "none", role, sizeof(role), "C:\\ProgramData\\agent.ini");
	if (lstrcmpiA(role, SECRET("collector")) == 0)
		marker("contents_profile");
}
