#include "../core/report.h"

/* Any API of a Number family whose result is the answer. */
uint64_t number_returned(Call *call)
{
    const uint64_t result = call_real(call);
    return answer_number(call, call->api->family, (ULONG)result);
}
