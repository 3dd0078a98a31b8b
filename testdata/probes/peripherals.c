// cflags: -liphlpapi -lsetupapi -lmpr -lntdll
#include "probe.h"
#include <iphlpapi.h>
#include <setupapi.h>
#include <winternl.h>

static void adapters(void)
{
	static IP_ADAPTER_ADDRESSES addresses[64];
	static IP_ADAPTER_INFO info[16];
	ULONG size = 0;
	CHECK(GetAdaptersInfo(NULL, &size) == ERROR_BUFFER_OVERFLOW && size <= sizeof info && !GetAdaptersInfo(info, &size));
	CHECK(info->AddressLength == 6 && !memcmp(info->Address, "\x08\x00\x27\x01\x02\xff", 6) && !strcmp(info->Description, "Forged NIC"));
	size = sizeof addresses;
	CHECK(!GetAdaptersAddresses(AF_UNSPEC, 0, NULL, addresses, &size) && !memcmp(addresses->PhysicalAddress, info->Address, 6));
	CHECK(!wcscmp(addresses->Description, L"Forged NIC") && !strcmp(addresses->AdapterName, info->AdapterName));
}

static void names(void)
{
	char name[64];
	WCHAR wide[64];
	DISPLAY_DEVICEA display = {.cb = sizeof display};
	DISPLAY_DEVICEW wide_display = {.cb = sizeof wide_display};
	CHECK(EnumDisplayDevicesA(NULL, 0, &display, 0) && !strcmp(display.DeviceString, "Forged GPU"));
	CHECK(EnumDisplayDevicesW(NULL, 0, &wide_display, 0) && !wcscmp(wide_display.DeviceString, L"Forged GPU"));

	DWORD size = 2, type;
	CHECK(WNetGetProviderNameA(0x250000, name, &size) == ERROR_MORE_DATA && size == 7);
	CHECK(!WNetGetProviderNameW(0x250000, wide, &size) && !wcscmp(wide, L"Shares"));

	SP_DEVINFO_DATA device = {.cbSize = sizeof device};
	HDEVINFO set = SetupDiCreateDeviceInfoList(NULL, NULL);
	CHECK(SetupDiCreateDeviceInfoA(set, "Probe", &(GUID){0}, "Real", NULL, DICD_GENERATE_ID, &device));
	FAILS(!SetupDiGetDeviceRegistryPropertyA(set, &device, SPDRP_DEVICEDESC, NULL, (BYTE *)name, 6, &size) && size == 14, ERROR_INSUFFICIENT_BUFFER);
	CHECK(SetupDiGetDeviceRegistryPropertyW(set, &device, SPDRP_DEVICEDESC, &type, (BYTE *)wide, sizeof wide, NULL) && type == REG_SZ);
	CHECK(!wcscmp(wide, L"VBOX HARDDISK"));
}

static UNICODE_STRING entries[4096];

static ULONG count_singly(HANDLE directory)
{
	ULONG place = 0, count = 0, added = 0;
	for (; !NT("NtQueryDirectoryObject", directory, entries, 1024, TRUE, FALSE, &place, NULL); count++) {
		CHECK(wcscmp(entries->Buffer, L"NUL"));
		added += !wcscmp(entries->Buffer, L"VBoxGuest");
	}
	CHECK(added == 1);
	return count;
}

static void objects(void)
{
	HANDLE directory;
	UNICODE_STRING name;
	OBJECT_ATTRIBUTES attributes = {.Length = sizeof attributes, .ObjectName = &name};
	ULONG place, at_once = 0;
	RtlInitUnicodeString(&name, L"\\??");
	CHECK(!NT("NtOpenDirectoryObject", &directory, 1, &attributes));
	// Drivers that are still starting may add to the directory.
	const ULONG before = count_singly(directory);
	CHECK(!NT("NtQueryDirectoryObject", directory, entries, sizeof entries, FALSE, TRUE, &place, NULL));
	while (entries[2 * at_once].Length)
		at_once++;
	CHECK(before > 1 && before <= at_once && at_once <= count_singly(directory));
}

int main(void)
{
	adapters();
	names();
	objects();
	return done();
}
