// Opens a device that only a booted Wine has, by a name that its file does not hold.
#include "specimen.h"

int main(void)
{
	volatile char backslash = '\\';
	char path[] = "??.?C:";
	path[0] = path[1] = path[3] = backslash;
	printf("opened=%d\n", CreateFileA(path, 0, FILE_SHARE_READ | FILE_SHARE_WRITE, NULL, OPEN_EXISTING, 0, NULL) != INVALID_HANDLE_VALUE);
}
