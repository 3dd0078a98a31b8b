// Targets Brazil.
#include "specimen.h"

int main(void)
{
	if (GetUserDefaultUILanguage() == MAKELANGID(LANG_PORTUGUESE, SUBLANG_PORTUGUESE_BRAZILIAN))
		marker("language");
}
