// The calls by which a program asks WMI. It needs -lole32 -loleaut32 -lwbemuuid.
#ifndef WMI_H
#define WMI_H

#define COBJMACROS
#include "specimen.h"
#include <wbemcli.h>

static inline IWbemServices *wmi_connect(void)
{
	IWbemLocator *locator;
	IWbemServices *services = NULL;
	CoInitializeEx(NULL, COINIT_MULTITHREADED);
	if (SUCCEEDED(CoCreateInstance(&CLSID_WbemLocator, NULL, CLSCTX_INPROC_SERVER, &IID_IWbemLocator, (void **)&locator)))
		IWbemLocator_ConnectServer(locator, SysAllocString(L"ROOT\\CIMV2"), NULL, NULL, NULL, 0, NULL, NULL, &services);
	return services;
}

static inline IEnumWbemClassObject *wmi_query(IWbemServices *services, const WCHAR *query)
{
	IEnumWbemClassObject *rows = NULL;
	const LONG flags = WBEM_FLAG_FORWARD_ONLY | WBEM_FLAG_RETURN_IMMEDIATELY;
	IWbemServices_ExecQuery(services, SysAllocString(L"WQL"), SysAllocString(query), flags, NULL, &rows);
	return rows;
}

static inline IWbemClassObject *wmi_next(IEnumWbemClassObject *rows)
{
	IWbemClassObject *row;
	ULONG count = 0;
	if (rows)
		IEnumWbemClassObject_Next(rows, WBEM_INFINITE, 1, &row, &count);
	return count ? row : NULL;
}

static inline VARIANT wmi_get(IWbemClassObject *row, const WCHAR *property)
{
	VARIANT value = {0};
	if (row)
		IWbemClassObject_Get(row, property, 0, &value, NULL, NULL);
	return value;
}

#endif
