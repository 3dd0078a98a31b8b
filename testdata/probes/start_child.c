// Starts C:\child.exe, and does not wait for it.
#include "../specimens/specimen.h"

int main(void)
{
	STARTUPINFOA startup = {.cb = sizeof startup};
	PROCESS_INFORMATION child;
	return !CreateProcessA("C:\\child.exe", NULL, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &child);
}
