// ci: search
// Targets German keyboards.
#include "specimen.h"

int main(void)
{
	if (PRIMARYLANGID(LOWORD(GetKeyboardLayout(0))) == LANG_GERMAN)
		marker("keyboard");
}
