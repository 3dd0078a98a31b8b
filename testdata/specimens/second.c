// Acts only as the second instance, and once an event exists.
#include "specimen.h"

int main(void)
{
	CreateMutexW(NULL, FALSE, L"Global\\AcmeInstance");
	if (GetLastError() == ERROR_ALREADY_EXISTS && OpenEventA(SYNCHRONIZE, FALSE, "AcmeReady"))
		marker("second");
}
