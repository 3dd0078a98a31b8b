/* Puts this DLL into other processes, where no CAPE does. */
#pragma once

#include "nt.h"

/* Makes the DLL the first import of a process that has not run yet, so that it
 * starts before any code of the sample, TLS callbacks included. */
bool inject_before_start(HANDLE process);

/* Undoes, in the process itself, what inject_before_start did to its headers. */
void inject_restore_headers(void);

/* Loads the DLL into a running process of our own bitness. */
bool inject_running(HANDLE process);
