// Looks through the services for that of a cash register.
#include "secret.h"

int main(void)
{
	static ENUM_SERVICE_STATUS_PROCESSA services[4096];
	DWORD needed, count;
	SC_HANDLE manager = OpenSCManagerA(NULL, NULL, SC_MANAGER_ENUMERATE_SERVICE);
	if (!EnumServicesStatusExA(manager, SC_ENUM_PROCESS_INFO, SERVICE_WIN32, SERVICE_STATE_ALL, (BYTE *)services, sizeof(services), &needed,
				   &count, NULL, NULL))
		return 1;
	for (DWORD i = 0; i < count; i++)
		if (!_stricmp(services[i].lpServiceName, SECRET("TillSync")))
			marker("services");
}
