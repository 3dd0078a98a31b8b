// Asks for what only a booted Wine has.
#include "specimen.h"

int main(void)
{
	printf("services=%d volume=%d\n", OpenSCManagerA(NULL, NULL, SC_MANAGER_CONNECT) != NULL,
	       GetVolumeInformationA("C:\\", NULL, 0, NULL, NULL, NULL, NULL, 0));
}
