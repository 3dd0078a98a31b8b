// Specimens are harmless programs that hide a marker behind gates. NAME.json,
// beside NAME.c, is the smallest policy that opens them.
#ifndef SPECIMEN_H
#define SPECIMEN_H

#define __USE_MINGW_ANSI_STDIO 0
#include <winsock2.h>
#include <windows.h>
#include <stdio.h>

// marker stands for the hidden activity: it writes C:\ProgramData\NAME.marker and prints NAME.
static inline void marker(const char *name)
{
	char path[MAX_PATH];
	DWORD written;
	_snprintf(path, sizeof(path), "C:\\ProgramData\\%s.marker", name);
	HANDLE file = CreateFileA(path, GENERIC_WRITE, 0, NULL, CREATE_ALWAYS, FILE_ATTRIBUTE_NORMAL, NULL);
	WriteFile(file, "marker", 6, &written, NULL);
	CloseHandle(file);
	puts(name);
	fflush(stdout);
}

#endif
