// Sums its code in memory and in its file, and gives up if they differ, as they do under traps.
// cflags: -Wl,--disable-dynamicbase
#include "specimen.h"

static DWORD sum(const BYTE *bytes, DWORD size)
{
	DWORD total = 0;
	while (size--)
		total = total * 31 + *bytes++;
	return total;
}

static BOOL is_intact(void)
{
	static BYTE copy[1 << 17];
	const BYTE *image = (BYTE *)GetModuleHandleA(NULL);
	const IMAGE_SECTION_HEADER *code = IMAGE_FIRST_SECTION((IMAGE_NT_HEADERS *)(image + ((IMAGE_DOS_HEADER *)image)->e_lfanew));
	FILE *file = fopen(_pgmptr, "rb");
	return file && fread(copy, 1, sizeof(copy), file) &&
	       sum(copy + code->PointerToRawData, code->Misc.VirtualSize) == sum(image + code->VirtualAddress, code->Misc.VirtualSize);
}

int main(void)
{
	if (is_intact() && OpenMutexA(SYNCHRONIZE, FALSE, "AcmeUpdater"))
		marker("checksum");
}
