// cflags: -lole32 -loleaut32 -lwbemuuid
// Asks WMI for a fan, which virtual machines lack, and then for the computer's maker.
#include "wmi.h"

int main(void)
{
	IWbemServices *services = wmi_connect();
	if (!services || !wmi_next(wmi_query(services, L"SELECT * FROM Win32_Fan")))
		return 0;
	VARIANT maker = wmi_get(wmi_next(wmi_query(services, L"SELECT * FROM Win32_ComputerSystem")), L"Manufacturer");
	if (V_VT(&maker) == VT_BSTR && wcsstr(V_BSTR(&maker), L"Dell"))
		marker("fan");
}
