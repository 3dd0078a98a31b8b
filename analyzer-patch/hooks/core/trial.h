/* The trial file: a policy in the form that the hooks enforce. The controller's
 * guest package writes it. This file and trial.c use nothing of Windows, so that
 * they can be fuzzed on the host. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { TRIAL_MAX_BYTES = 16 << 20, TRIAL_MAX_RULES = 4096 };

typedef enum { SITE_ANY, SITE_MODULE, SITE_CODE, SITE_SCRIPT } SiteKind;

typedef struct {
    uint32_t kind, id, offset;
} Site;

/* An edit of a list arrives as one OP_HIDE or OP_ADD for each item. */
typedef enum { OP_SUCCEED = 1, OP_FAIL, OP_RETARGET, OP_HIDE, OP_ADD, OP_TIME, OP_PERTURB } Op;

typedef enum { TYPE_TEXT, TYPE_NUMBER, TYPE_BYTES } Type;

/* A part of the file. It starts at a multiple of 8, and a UTF-16 NUL follows it. */
typedef struct {
    uint32_t offset, size;
} Span;

typedef struct {
    uint32_t index; /* of the policy's rule that this one comes from */
    uint32_t family, op, type;
    Site site;
    uint32_t unused;
    uint64_t number; /* the value, if it is a number; for OP_TIME, in millionths */
    Span subject;    /* UTF-16 */
    Span text;       /* UTF-16: the value, or the item */
    Span like;       /* UTF-16: the hidden item whose place an added one takes */
    Span bytes;      /* the value as a file would hold it */
} Rule;

typedef struct {
    char magic[4];
    uint32_t size;
    uint64_t digest; /* of all that follows it */
    uint64_t catalog;
    uint32_t sample; /* the module id of the sample's image */
    uint32_t rule_count;
    Span traps;
    Rule rules[];
} Trial;

/* Returns why the bytes are no sound trial for this catalog, or NULL. */
const char *trial_fault(const void *file, size_t size, uint64_t catalog, uint32_t family_count);

static inline const void *trial_part(const Trial *trial, Span span) { return (const char *)trial + span.offset; }
