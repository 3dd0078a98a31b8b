// ci: search
// Wants a certain line in a file.
#include "secret.h"

int main(void)
{
	char line[128];
	FILE *file = fopen("C:\\ProgramData\\agent.cfg", "r");
	while (file && fgets(line, sizeof(line), file)) {
		line[strcspn(line, "\r\n")] = 0;
		if (strcmp(line, SECRET("mode=active")) == 0)
			marker("contents_line");
	}
}
