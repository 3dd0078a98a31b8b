/* What NtQuerySystemInformation shares with the other APIs of its families. */
#pragma once

#include "numbers.h"

/* Each records the query, and changes what it is given to fit a rule. */
void processors_answer(Call *call, ULONG *count, ULONG_PTR *mask);
void memory_answer(Call *call, uint64_t *total_bytes, uint64_t *free_bytes);

/* Answers SystemFirmwareTableInformation. */
uint64_t firmware_table(Call *call);
