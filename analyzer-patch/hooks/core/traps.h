/* Breakpoints in the sample's image, at places that the controller chose. */
#pragma once

#include "call.h"

/* Copies code as it would be without traps. It must be readable. */
void traps_read_code(BYTE *to, const BYTE *code, size_t size);

/* For a process that is ending: capemon would take the traps for unpacking, and dump the image. */
void traps_lift(void);

/* The registers that cpuid and rdtsc use. */
typedef struct {
    uint32_t eax, ebx, ecx, edx;
} Registers;

/* These stand in for the instructions. Only one thread is in them at a time. */
void cpuid_emulate(Call *call, Registers *registers);
/* A reading is paired if the code runs straight from it to the next. */
uint64_t rdtsc_emulate(Call *call, bool paired);

/* Measures the real counter. It makes calls, so it comes before capemon. */
void rdtsc_prepare(void);

/* Says that a trap has delayed the sample, and whether it stood for a cpuid. */
void rdtsc_excuse(bool cpuid);
