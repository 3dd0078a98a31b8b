// Finds its API by walking an export table and comparing hashes of the names.
#include "specimen.h"

static void *find(BYTE *image, DWORD wanted)
{
	IMAGE_NT_HEADERS *headers = (void *)(image + ((IMAGE_DOS_HEADER *)image)->e_lfanew);
	IMAGE_EXPORT_DIRECTORY *exports = (void *)(image + headers->OptionalHeader.DataDirectory[0].VirtualAddress);
	for (DWORD i = 0; i < exports->NumberOfNames; i++) {
		DWORD hash = 5381;
		for (BYTE *c = image + ((DWORD *)(image + exports->AddressOfNames))[i]; *c; c++)
			hash = hash * 33 + *c;
		if (hash == wanted)
			return image + ((DWORD *)(image + exports->AddressOfFunctions))[((WORD *)(image + exports->AddressOfNameOrdinals))[i]];
	}
	return NULL;
}

int main(void)
{
	DWORD(WINAPI * attributes)(const char *) = find((BYTE *)GetModuleHandleA("kernel32.dll"), 0xcc9c6ccd);
	if (attributes("C:\\ProgramData\\hashed.cfg") != INVALID_FILE_ATTRIBUTES)
		marker("hashed");
}
