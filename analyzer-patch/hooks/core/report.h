/* Records what the sample asks and does, once for each site and subject. */
#pragma once

#include "rules.h"

/* The outcome of a query. A zeroed one means that the subject does not exist. */
typedef struct {
    bool found;
    Type type;
    const WCHAR *text; /* may be NULL */
    uint64_t number;
    const BYTE *bytes;
    size_t size;
} Answer;

#define ANSWER_FOUND(is_found) ((Answer){.found = (is_found)})
#define ANSWER_TEXT(value) ((Answer){.found = true, .text = (value)})
#define ANSWER_NUMBER(value) ((Answer){.found = true, .type = TYPE_NUMBER, .number = (value)})
#define ANSWER_BYTES(start, count) ((Answer){.found = true, .type = TYPE_BYTES, .bytes = (start), .size = (count)})

typedef struct {
    Family family;
    const WCHAR *subject; /* NULL where the family has none */
    const WCHAR *pattern; /* may be NULL */
    Answer real;
    const Rule *rule; /* the one that answered, or NULL */
    bool incidental;  /* the call answers this without being made for it */
} Query;

/* Returns whether the query was new, and so whether a list's items are wanted. */
bool report_query(Call *call, Query query);

/* Whether report_query would find the query new. It spares the cost of a real answer. */
bool report_wanted(Call *call, Family family, const WCHAR *subject);

/* Adds a real item to a list query. */
void report_item(Call *call, Family family, const WCHAR *subject, const WCHAR *item);

/* Says that a rule took effect other than by answering a query of its own. */
void report_applied(const Rule *rule);

/* The detail may be NULL. */
void report_action(Call *call, const char *effect, const WCHAR *target, const WCHAR *detail, bool failed);

/* For families without subjects: each records the query, and returns what to tell the sample. */
uint64_t answer_number(Call *call, Family family, uint64_t real);
const WCHAR *answer_text(Call *call, Family family, const WCHAR *real);
