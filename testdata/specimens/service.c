// Acts only where a database server is running.
#include "specimen.h"

int main(void)
{
	SERVICE_STATUS status;
	SC_HANDLE service = OpenServiceA(OpenSCManagerA(NULL, NULL, SC_MANAGER_CONNECT), "AcmeSQL", SERVICE_QUERY_STATUS);
	if (service && QueryServiceStatus(service, &status) && status.dwCurrentState == SERVICE_RUNNING)
		marker("service");
}
