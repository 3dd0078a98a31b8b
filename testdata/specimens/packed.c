// pack: .packed
// Its gate is encrypted in the file, and decrypted in place as it starts.
#include "specimen.h"

static __attribute__((section(".packed"), noinline)) BOOL is_target(BOOL(WINAPI *ask)(char *, DWORD *))
{
	char name[64];
	DWORD size = sizeof(name);
	return ask(name, &size) && name[0] == 'V' && name[1] == 'A' && name[2] == 'U' && name[3] == 'L' && name[4] == 'T' && name[5] == '9';
}

static void unpack(void)
{
	BYTE *image = (BYTE *)GetModuleHandleA(NULL);
	IMAGE_SECTION_HEADER *section = IMAGE_FIRST_SECTION((IMAGE_NT_HEADERS *)(image + ((IMAGE_DOS_HEADER *)image)->e_lfanew));
	while (strcmp((char *)section->Name, ".packed") != 0)
		section++;
	DWORD protection;
	BYTE *code = image + section->VirtualAddress, key = 0;
	VirtualProtect(code, section->Misc.VirtualSize, PAGE_EXECUTE_READWRITE, &protection);
	for (DWORD i = 0; i < section->Misc.VirtualSize; i++)
		code[i] ^= key = key * 5 + 59;
	VirtualProtect(code, section->Misc.VirtualSize, protection, &protection);
}

int main(void)
{
	BOOL(WINAPI *volatile ask)(char *, DWORD *) = GetComputerNameA;
	unpack();
	if (is_target(ask))
		marker("packed");
}
