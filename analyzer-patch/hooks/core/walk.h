/* A walk through the code that follows a query. It reads memory, not the sample's
 * file, so it sees packed code as that runs. */
#pragma once

#include "call.h"
#include "decode.h"

typedef void Visitor(void *context, const Instruction *instruction, const BYTE *next);

/* Visits instructions, roughly nearest first: in the function that made the call,
 * in its caller if it soon returns, and then in the functions that those call. */
void walk_after(const Call *call, Visitor *visit, void *context);
