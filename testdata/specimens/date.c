// ci: search
// Has expired.
#include "specimen.h"

int main(void)
{
	SYSTEMTIME now;
	GetLocalTime(&now);
	if (now.wYear < 2017)
		marker("date");
}
