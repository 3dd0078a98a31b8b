// cflags: -lole32 -loleaut32 -lwbemuuid
#include "../specimens/wmi.h"
#include "probe.h"

static BOOL is_text(VARIANT value, const WCHAR *text) { return V_VT(&value) == VT_BSTR && !wcscmp(V_BSTR(&value), text); }

static BOOL is_number(VARIANT value, LONG number) { return V_VT(&value) == VT_I4 && V_I4(&value) == number; }

static void is_edited(IEnumWbemClassObject *rows)
{
	int added = 0, renamed = 0;
	for (IWbemClassObject *row; (row = wmi_next(rows));) {
		VARIANT name = wmi_get(row, L"Name");
		added += is_text(name, L"added.exe"), renamed += is_text(name, L"renamed.exe");
		CHECK(!is_text(name, L"services.exe") && !is_text(name, L"launch32.exe") && !is_text(name, L"launch64.exe"));
	}
	CHECK(added == 1 && renamed == 1);
}

static void processes(IWbemServices *services)
{
	IEnumWbemClassObject *rows;
	CHECK(!IWbemServices_CreateInstanceEnum(services, SysAllocString(L"Win32_Process"), 0, NULL, &rows));
	is_edited(rows);
	CHECK(!IEnumWbemClassObject_Reset(rows));
	is_edited(rows);
	is_edited(wmi_query(services, L"SELECT * FROM Win32_Process"));
	CHECK(is_text(wmi_get(wmi_next(wmi_query(services, L"select * from Win32_Process where Name='added.exe'")), L"Name"), L"added.exe"));
	CHECK(!wmi_next(wmi_query(services, L"SELECT * FROM Win32_Process WHERE Name = 'services.exe'")));
}

int main(void)
{
	IWbemServices *services = wmi_connect();
	MULTI_QI locator = {.pIID = &IID_IWbemLocator};
	CHECK(services && SUCCEEDED(CoCreateInstanceEx(&CLSID_WbemLocator, NULL, CLSCTX_INPROC_SERVER, NULL, 1, &locator)));

	IEnumWbemClassObject *rows = wmi_query(services, L"SELECT * FROM Win32_ComputerSystem"), *copy;
	IWbemClassObject *system = wmi_next(rows);
	CHECK(system && !wmi_next(rows) && is_text(wmi_get(system, L"Manufacturer"), L"Dell Inc."));
	CHECK(wmi_get(system, L"Model").vt == VT_NULL && !wmi_get(system, L"Model").bstrVal);
	CHECK(is_number(wmi_get(system, L"DomainRole"), 5));
	CHECK(is_number(wmi_get(system, L"NumberOfLogicalProcessors"), 12) && is_text(wmi_get(system, L"TotalPhysicalMemory"), L"17179869184"));
	CHECK(is_text(wmi_get(wmi_next(wmi_query(services, L"SELECT * FROM Win32_DiskDrive")), L"Size"), L"1073741824000"));

	CHECK(!IWbemServices_CreateInstanceEnum(services, SysAllocString(L"Win32_BIOS"), 0, NULL, &rows) && !wmi_next(rows));
	rows = wmi_query(services, L"SELECT * FROM Win32_Fan");
	CHECK(rows && !IEnumWbemClassObject_Clone(rows, &copy) && is_text(wmi_get(wmi_next(copy), L"Status"), L"OK") && !wmi_next(copy));
	processes(services);
	return done();
}
