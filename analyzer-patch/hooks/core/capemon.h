/* CAPE injects this DLL in capemon's place, and it then loads the operator's own. */
#pragma once

#include "text.h"

typedef struct {
    bool present; /* CAPE injected us; otherwise the local launcher did */
    bool first;   /* this is the process that CAPE started for the sample */
    Text home;    /* the folder of the DLLs */

    /* The milliseconds, from 20 minutes to 10 hours and new in each run, that capemon adds to the clocks that it hooks. */
    ULONG head_start;
} Cape;

extern Cape cape;

/* Reads the settings that CAPE left for this process. */
void capemon_find(const WCHAR *dll_folder);

/* From here on, any call but those of sys.h is logged as the sample's. Returns capemon's image, or NULL. */
BYTE *capemon_load(const BYTE *self, bool at_process_start);
