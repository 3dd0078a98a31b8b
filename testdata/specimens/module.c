// Stays quiet in Sandboxie, and needs its host product's DLL.
#include "specimen.h"

int main(void)
{
	if (!GetModuleHandleA("SbieDll.dll") && GetModuleHandleA("acmecore.dll"))
		marker("module");
}
