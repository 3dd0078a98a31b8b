/* Finds the sample behind a call that a library made. */
#pragma once

#include "nt.h"

/* Walks up from a hook's frame, which starts with its return address. Returns the
 * first return address in the sample, or NULL where the loader, capemon or another
 * hook comes first. Sets indirect if it passes a library with purposes of its own. */
const BYTE *stack_find_sample(UINT_PTR *frame, bool *indirect);
