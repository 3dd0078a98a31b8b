#include "numbers.h"

static const Rule *ask(Call *call, Family family, uint64_t real, bool incidental)
{
    const Rule *rule = rule_for(call, family, L"");
    report_query(call, (Query){family, .real = ANSWER_NUMBER(real), .rule = rule, .incidental = incidental});
    return rule;
}

const Rule *number_asked(Call *call, Family family, uint64_t real) { return ask(call, family, real, false); }
const Rule *number_mentioned(Call *call, Family family, uint64_t real) { return ask(call, family, real, true); }

/* Any API of a Number family whose result is the answer. */
uint64_t number_returned(Call *call)
{
    const uint64_t result = call_real(call);
    return answer_number(call, call->api->family, (ULONG)result);
}
