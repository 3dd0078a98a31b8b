// cflags: -lntdll
// Looks through the kernel's objects for a card terminal's driver.
#include "secret.h"
#include <winternl.h>

NTSTATUS NTAPI NtOpenDirectoryObject(HANDLE *, ACCESS_MASK, OBJECT_ATTRIBUTES *);
NTSTATUS NTAPI NtQueryDirectoryObject(HANDLE, void *, ULONG, BOOLEAN single, BOOLEAN restart, ULONG *place, ULONG *size);

int main(void)
{
	enum { DIRECTORY_QUERY = 1 };
	static UNICODE_STRING entry[128];
	char name[MAX_PATH];
	HANDLE directory;
	UNICODE_STRING path;
	OBJECT_ATTRIBUTES attributes = {.Length = sizeof(attributes), .ObjectName = &path};
	RtlInitUnicodeString(&path, L"\\Device");
	if (NtOpenDirectoryObject(&directory, DIRECTORY_QUERY, &attributes))
		return 1;
	for (ULONG place = 0; !NtQueryDirectoryObject(directory, entry, sizeof(entry), TRUE, FALSE, &place, NULL);)
		if (WideCharToMultiByte(CP_ACP, 0, entry->Buffer, -1, name, sizeof(name), NULL, NULL) && !strcmp(name, SECRET("AcmePinPad")))
			marker("objects");
}
