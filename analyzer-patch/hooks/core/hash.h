/* FNV-1a, as Go's hash/fnv computes it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define HASH_START 0xcbf29ce484222325ull

static inline uint64_t hash_word(uint64_t hash, uint64_t word) { return (hash ^ word) * 0x100000001b3ull; }

static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    for (const uint8_t *at = bytes; size; size--)
        hash = hash_word(hash, *at++);
    return hash;
}

static inline uint32_t hash_short(uint64_t hash) { return (uint32_t)(hash ^ hash >> 32); }
