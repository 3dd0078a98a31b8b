/* The decision of the uncertain environment: which calls go wrong, and how. It is
 * the twin of the Go package of this name, which explains the numbers, and is held
 * to the same vectors. It uses nothing of Windows. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    STRATEGY_NONE,
    STRATEGY_ERROR,
    STRATEGY_DELAY,
    STRATEGY_PRIORITY,
    STRATEGY_SILENCE,
    STRATEGY_LENGTH,
    STRATEGY_BYTES,
    STRATEGY_RESTRICT,
    STRATEGY_OFFSET,
} Strategy;

enum { NON_INTRUSIVE = 1 << STRATEGY_ERROR | 1 << STRATEGY_DELAY | 1 << STRATEGY_PRIORITY, CALL_KINDS = 64 };

typedef struct {
    uint32_t seed;
    uint32_t threshold; /* in millionths */
    uint8_t dynamic, intrusive;
} Uncertainty;

typedef struct {
    Uncertainty settings;
    uint32_t stream, total, counts[CALL_KINDS];
} Decider;

void decider_start(Decider *decider, Uncertainty settings);

/* Turns a decider into that of its nth child, counted from 1. */
void decider_descend(Decider *decider, uint32_t n);

/* strategies has bit s where strategy s can be applied to the call. */
Strategy decide(Decider *decider, unsigned kind, unsigned strategies, bool signature);

/* An amount settles what a strategy leaves open, from the call's site alone. */
typedef uint32_t Amount;

Amount amount_at(const char *site);
uint32_t amount_choice(Amount amount, uint32_t count);
void amount_garble(Amount amount, uint8_t *bytes, size_t size);

static inline uint32_t amount_delay_ms(Amount amount) { return 1 + amount_choice(amount, 100); }
static inline uint32_t amount_length(Amount amount, uint32_t length) { return 1 + amount_choice(amount, length - 1); }
static inline uint32_t amount_offset(Amount amount) { return 1 + amount_choice(amount, 64); }
