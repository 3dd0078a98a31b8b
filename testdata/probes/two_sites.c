// Asks each question from two sites, and prints the two answers.
#include "../specimens/specimen.h"

#define TWICE(found) (printf("%d", found), printf("%d ", found))

int main(void)
{
	HKEY key, software;
	WIN32_FIND_DATAA found;
	char text[8];
	RegOpenKeyA(HKEY_CURRENT_USER, "Software", &software);
	TWICE(GetFileAttributesA("C:\\a.cfg") != INVALID_FILE_ATTRIBUTES);
	TWICE(FindFirstFileA("C:\\b.cfg", &found) != INVALID_HANDLE_VALUE);
	TWICE(!RegOpenKeyA(software, "Acme", &key));
	TWICE(!RegQueryValueExA(software, "Acme", NULL, NULL, NULL, NULL));
	TWICE(OpenMutexA(SYNCHRONIZE, FALSE, "Acme") != NULL);
	TWICE(GetEnvironmentVariableA("Acme", text, sizeof text) != 0);
}
