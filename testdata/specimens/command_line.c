// Searches its whole command line for a switch.
#include "secret.h"

int main(void)
{
	if (strstr(GetCommandLineA(), SECRET("/wake")))
		marker("command_line");
}
