// Acts beside a certain daemon.
#include "specimen.h"
#include <dirent.h>

int main(void)
{
	DIR *all = opendir("/proc");
	for (struct dirent *entry; all && (entry = readdir(all));) {
		char path[300], name[32] = "";
		if (atoi(entry->d_name) == 0 || atoi(entry->d_name) == getpid())
			continue;
		snprintf(path, sizeof(path), "/proc/%s/comm", entry->d_name);
		FILE *file = fopen(path, "r");
		if (!file)
			continue;
		if (fscanf(file, "%31s", name) == 1 && strcmp(name, "ledgerd") == 0)
			marker("process");
		fclose(file);
	}
	return 0;
}
