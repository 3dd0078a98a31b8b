/* Actions that a catalog entry describes in full. */
#pragma once

#include "../core/report.h"

/* Reads the call's target and detail as its entry says, makes the call and records it. */
uint64_t act(Call *call);

/* The same, for a handler that has worked out the target itself. */
uint64_t act_on(Call *call, const WCHAR *target, const WCHAR *detail);

WCHAR *read_arg(Text text, const Call *call, Arg arg);
