/* Values that the sample seems to want as answers. report.c feeds in every query
 * and item, so a family has hints without any code of its own. */
#pragma once

#include "report.h"

/* The query that a hint is for. */
typedef struct {
    Site site;
    Family family;
    Text subject;
} Asker;

/* Records a hint, unless the query has had its share. Against is the part of the
 * answer that was compared with it, or NULL for a hint that was read from code. */
void hint_write(const Asker *asker, Type type, const WCHAR *value, const WCHAR *against);

/* Takes note of a new query, and of what the sample was told, spelled as in a trace. */
void hints_follow(Call *call, const Query *query, Type type, const WCHAR *told);

/* Takes note of another form in which the sample got an answer: an item, or a longer string. */
void hints_follow_part(Call *call, Family family, const WCHAR *subject, const WCHAR *part);

/* Takes note of a value that was parsed out of an answer, where lead comes before it. */
void hints_follow_field(Call *call, Family family, const WCHAR *subject, const WCHAR *lead, const WCHAR *value);

/* Whether a compare is worth reading. Each true answer uses up some of an allowance. */
bool hints_wanted(void);

/* One side of a compare. Hex is empty unless memory was compared, and text where that spells none. */
typedef struct {
    Text text, hex;
} Operand;

/* If one operand is an answer, records the other as a hint. */
void hints_compare(const Operand *left, const Operand *right);

/* Records the constants and strings of the code that follows a query. */
void hints_read_code(const Asker *asker, const Call *call, bool numeric);
