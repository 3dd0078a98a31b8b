/* Makes calls go wrong, as perturbation rules say. The target is what the call acts
 * on, spelt as in an action. */
#pragma once

#include "../core/call.h"

/* call_real, with whatever strategy is chosen for the call. */
uint64_t call_perturbed(Call *call, const WCHAR *target);

/* For a handler that makes the call in its own way. Applies a non-intrusive strategy, and
 * returns true, with the result, where that is an error and the call must not be made. */
bool perturb_refuses(Call *call, const WCHAR *target, NTSTATUS *status);
