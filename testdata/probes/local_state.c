// Prints what it finds of the machine and of earlier runs, then leaves its mark.
#include "specimen.h"

static int key_exists(HKEY root, const char *path)
{
	HKEY key;
	return RegOpenKeyA(root, path, &key) == ERROR_SUCCESS;
}

int main(void)
{
	char user[64] = "", computer[64] = "";
	DWORD user_size = sizeof(user), computer_size = sizeof(computer);
	GetUserNameA(user, &user_size);
	GetComputerNameA(computer, &computer_size);
	printf("%s@%s hardware=%d z=%d file=%d key=%d\n", user, computer,
	       key_exists(HKEY_LOCAL_MACHINE, "HARDWARE\\DESCRIPTION\\System"),
	       GetFileAttributesA("Z:\\") != INVALID_FILE_ATTRIBUTES,
	       GetFileAttributesA("C:\\ProgramData\\state.marker") != INVALID_FILE_ATTRIBUTES,
	       key_exists(HKEY_CURRENT_USER, "Software\\State"));
	HKEY key;
	RegCreateKeyA(HKEY_CURRENT_USER, "Software\\State", &key);
	marker("state");
}
