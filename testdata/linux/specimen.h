// Specimens are harmless programs that hide a marker behind gates. NAME.json,
// beside NAME.c, is the smallest policy that opens them.
#ifndef SPECIMEN_H
#define SPECIMEN_H

#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// marker stands for the hidden activity: it writes /var/tmp/NAME.marker and prints NAME.
static inline void marker(const char *name)
{
	char path[64];
	snprintf(path, sizeof(path), "/var/tmp/%s.marker", name);
	close(open(path, O_WRONLY | O_CREAT, 0644));
	puts(name);
	fflush(stdout);
}

#endif
