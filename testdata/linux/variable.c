// Acts in a build pipeline.
#include "specimen.h"

int main(void)
{
	if (getenv("DEPLOY_TOKEN"))
		marker("variable");
	return 0;
}
