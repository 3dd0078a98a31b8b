// Searches a mapped view of a file, which an empty file cannot give.
#include "secret.h"

int main(void)
{
	HANDLE file = CreateFileA("C:\\ProgramData\\agent.cfg", GENERIC_READ, FILE_SHARE_READ, NULL, OPEN_EXISTING, 0, NULL);
	const char *view = MapViewOfFile(CreateFileMappingA(file, NULL, PAGE_READONLY, 0, 0, NULL), FILE_MAP_READ, 0, 0, 0);
	if (view && strstr(view, SECRET("unlock-me")))
		marker("contents_mapped");
}
