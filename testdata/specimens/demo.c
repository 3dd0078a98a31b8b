// ci: search
// The specimen of make demo. It hides behind four gates, one after the other.
#include "specimen.h"

static BOOL is_configured(void)
{
	return GetFileAttributesA("C:\\ProgramData\\Acme\\agent.cfg") != INVALID_FILE_ATTRIBUTES;
}

static BOOL has_payroll_software(void)
{
	HKEY key;
	return RegOpenKeyExA(HKEY_LOCAL_MACHINE, "Software\\Acme\\Payroll", 0, KEY_READ, &key) == ERROR_SUCCESS;
}

static BOOL loader_is_running(void)
{
	return OpenMutexA(SYNCHRONIZE, FALSE, "AcmeLoader") != NULL;
}

static BOOL user_looks_real(void)
{
	char name[64] = "";
	DWORD size = sizeof(name);
	GetUserNameA(name, &size);
	return lstrcmpiA(name, "user") != 0 && lstrcmpiA(name, "sandbox") != 0;
}

int main(void)
{
	if (is_configured() && has_payroll_software() && loader_is_running() && user_looks_real())
		marker("demo");
}
