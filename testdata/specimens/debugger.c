// Shows a decoy to debuggers.
#include "specimen.h"

int main(void)
{
	if (IsDebuggerPresent())
		marker("debugger");
}
