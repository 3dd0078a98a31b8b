// Wants a file that starts with a magic number.
#include "secret.h"

int main(void)
{
	BYTE header[5];
	DWORD size;
	HANDLE file = CreateFileA("C:\\ProgramData\\agent.cfg", GENERIC_READ, FILE_SHARE_READ, NULL, OPEN_EXISTING, 0, NULL);
	if (ReadFile(file, header, sizeof(header), &size, NULL) && size > 0 && memcmp(header, SECRET("\x7fKEY\x01"), sizeof(header)) == 0)
		marker("contents_read");
}
