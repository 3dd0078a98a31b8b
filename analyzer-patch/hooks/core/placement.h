/* Where a module's stubs go. */
#pragma once

#include "modules.h"

/* Returns writable pages, or NULL. */
void *stub_block(const Module *module, SIZE_T size);
