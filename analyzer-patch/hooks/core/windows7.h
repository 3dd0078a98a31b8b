/* The loader of Windows 7 marks all of a program's static DLLs as done before it starts the
 * first, which is ours. A load from our DllMain then passes over them, and capemon would
 * start on a C library that has no heap yet. Later loaders start what a DLL needs. */
#pragma once

#include "nt.h"

/* Lets the next load start the system's DLLs that are waiting behind ours. */
void windows7_release_libraries(const BYTE *self);

/* Keeps the loader from starting those a second time. */
void windows7_settle_libraries(void);
