/* Families whose answer is a number, for handlers that do more than return it. */
#pragma once

#include "../core/report.h"

/* Each records the query, and returns the rule that answers it, or NULL. */
const Rule *number_asked(Call *call, Family family, uint64_t real);
const Rule *number_mentioned(Call *call, Family family, uint64_t real); /* the query is incidental */
