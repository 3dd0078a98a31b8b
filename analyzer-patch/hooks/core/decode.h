/* The layout of an x86 instruction: enough to step over it and find its numbers.
 * It uses nothing of Windows, so that it can be checked on the host. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_INSTRUCTION = 15 };

typedef struct {
    uint8_t size;
    uint8_t head_size; /* prefixes, opcode, ModRM and SIB: all but the numbers */
    uint8_t immediate_size;
    uint8_t modrm;
    uint16_t opcode; /* 0x0fXX for the two-byte map */
    int64_t displacement, immediate;
    bool in_memory; /* it has an operand in memory */
    bool absolute; /* the displacement is an address; on 64 bit, from the next instruction */
    bool relative; /* the immediate is a branch's distance */
    bool leaves;   /* control does not reach the next instruction */
} Instruction;

/* Returns false for an instruction that is cut short, or of an encoding (VEX, EVEX)
 * that it does not know. */
bool decode(const uint8_t *code, size_t room, bool long_mode, Instruction *instruction);
