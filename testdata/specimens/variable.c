// Acts only where an environment variable is set.
#include "specimen.h"
#include <stdlib.h>

int main(void)
{
	if (getenv("ACME_HOME"))
		marker("variable");
}
