// Prints how many of 2,000 writes went wrong, for a plain file, one in C:\kept and a library.
#include "../specimens/specimen.h"

enum { WRITES = 2000 };

static int spoilt_writes(const char *path)
{
	static const BYTE zeros[8];
	int spoilt = 0;
	HANDLE file = CreateFileA(path, GENERIC_READ | GENERIC_WRITE, 0, NULL, CREATE_ALWAYS, 0, NULL);
	// The file is checked through a view, which no call stands behind.
	BYTE *view = MapViewOfFile(CreateFileMappingA(file, NULL, PAGE_READWRITE, 0, WRITES * sizeof zeros, NULL), FILE_MAP_WRITE, 0, 0, 0);
	memset(view, 1, WRITES * sizeof zeros);
	for (DWORD i = 0, position = 0, written; i < WRITES; i++) {
		const BYTE *place = view + position;
		WriteFile(file, zeros, sizeof zeros, &written, NULL);
		spoilt += memcmp(place, zeros, sizeof zeros) != 0;
		position += !memcmp(place, "\1\1\1\1\1\1\1\1", 8) ? 0 : written; // a silenced write moves nothing
	}
	return spoilt;
}

int main(void)
{
	CreateDirectoryA("C:\\kept", NULL);
	printf("%d ", spoilt_writes("C:\\plain"));
	printf("%d ", spoilt_writes("C:\\kept\\file"));
	printf("%d\n", spoilt_writes("C:\\library.dll"));
}
