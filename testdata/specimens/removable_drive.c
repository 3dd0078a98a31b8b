// Goes on only where there is a removable drive.
#include "specimen.h"

int main(void)
{
	const DWORD drives = GetLogicalDrives();
	for (char root[] = "A:\\"; *root <= 'Z'; ++*root)
		if (drives >> (*root - 'A') & 1 && GetDriveTypeA(root) == DRIVE_REMOVABLE)
			marker("removable_drive");
}
