// cflags: -lntdll
// The policy makes every action fail, so nothing is shut down.
#include "probe.h"

LONG NTAPI NtShutdownSystem(int);

int main(void)
{
	CHECK(!ExitWindowsEx(EWX_REBOOT, 0) && NtShutdownSystem(0) < 0);
	CHECK(!InitiateSystemShutdownA(NULL, NULL, 0, FALSE, TRUE) && !InitiateSystemShutdownW(NULL, NULL, 0, FALSE, TRUE));
	CHECK(!InitiateSystemShutdownExA(NULL, NULL, 0, FALSE, TRUE, 0) && !InitiateSystemShutdownExW(NULL, NULL, 0, FALSE, TRUE, 0));
	CHECK(InitiateShutdownA(NULL, NULL, 0, 0, 0) && InitiateShutdownW(NULL, NULL, 0, 0, 0));
	return done();
}
