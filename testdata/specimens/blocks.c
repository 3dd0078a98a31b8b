// Asks everything first, and judges by digests. Only the blocks that run show that an answer was right.
#include "secret.h"

static volatile int stage;

int main(void)
{
	char user[64] = "", computer[64] = "", setting[64] = "";
	DWORD sizes[] = {sizeof(user), sizeof(computer), sizeof(setting)};
	GetUserNameA(user, &sizes[0]);
	GetComputerNameA(computer, &sizes[1]);
	RegGetValueA(HKEY_CURRENT_USER, "Software\\Acme", "Stage", RRF_RT_REG_SZ, NULL, setting, &sizes[2]);
	if (digest(user) != 0xda1fd924)
		return 1;
	stage++;
	if (digest(computer) != 0xa58db0c4)
		return 2;
	stage++;
	if (digest(setting) == 0x350ca8af)
		marker("blocks");
}
