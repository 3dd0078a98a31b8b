// Wants a member of a domain.
#include "specimen.h"

int main(void)
{
	char domain[256];
	DWORD size = sizeof(domain);
	if (GetComputerNameExA(ComputerNameDnsDomain, domain, &size) && size && !strstr(domain, "local"))
		marker("domain");
}
