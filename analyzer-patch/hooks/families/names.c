/* The user's and the computer's names. */
#include "../core/report.h"

/* How an API fills a buffer whose size it takes by pointer. */
typedef struct {
    int buffer_arg;       /* the size's pointer follows it */
    ULONG too_small;      /* the error, with which the size counts the NUL */
    bool counts_nul;      /* on success too */
} Convention;

/* The part of a longer name that is the family's: the user of DOMAIN\user, or the host of host.domain. */
typedef enum { WHOLE, AFTER_BACKSLASH, BEFORE_DOT } Part;

static uint64_t give(const Call *call, Convention convention, const WCHAR *name)
{
    void *buffer = arg_pointer(call, convention.buffer_arg);
    ULONG *size = arg_pointer(call, convention.buffer_arg + 1);
    const ULONG length = text_size(name, call_is_wide(call)), capacity = *size;
    if (!buffer || capacity <= length) {
        *size = length + 1;
        return fail_with(convention.too_small);
    }
    text_write(buffer, capacity, name, call_is_wide(call));
    *size = length + convention.counts_nul;
    return TRUE;
}

static uint64_t answer(Call *call, Convention convention, Part part)
{
    Text whole, real = L"", forced = L"";
    ULONG size = TEXT_MAX;
    UINT_PTR *args = call->args + convention.buffer_arg;
    const UINT_PTR asked[] = {args[0], args[1]};
    const bool forcing = asked[1] && rule_for(call, call->api->family, L"");

    /* The real name may not fit a buffer that the forced one fits. */
    if (forcing)
        args[0] = (UINT_PTR)forced, args[1] = (UINT_PTR)&size;
    const uint64_t result = call_real(call);
    if (!(BOOLEAN)result)
        return result;
    arg_text(call, convention.buffer_arg, whole);
    args[0] = asked[0], args[1] = asked[1];

    const WCHAR *start = part == AFTER_BACKSLASH ? text_leaf(whole) : whole;
    const WCHAR *end = part == BEFORE_DOT && text_find(whole, '.') ? text_find(whole, '.') : whole + text_length(whole);
    const WCHAR *told = answer_text(call, call->api->family, text_add_counted(real, start, end - start));
    if (!forcing)
        return result;
    text_add(text_add(text_add_counted(text_set(forced, L""), whole, start - whole), told), end);
    return give(call, convention, forced);
}

/* GetUserName */
uint64_t name_user(Call *call) { return answer(call, (Convention){0, ERROR_INSUFFICIENT_BUFFER, true}, WHOLE); }

/* GetUserNameEx */
uint64_t name_user_ex(Call *call)
{
    enum { NameSamCompatible = 2 };
    return arg_ulong(call, 0) == NameSamCompatible ? answer(call, (Convention){1, ERROR_MORE_DATA, false}, AFTER_BACKSLASH) : call_real(call);
}

/* GetComputerName */
uint64_t name_computer(Call *call) { return answer(call, (Convention){0, ERROR_BUFFER_OVERFLOW, false}, WHOLE); }

/* GetComputerNameEx */
uint64_t name_computer_ex(Call *call)
{
    const ULONG format = arg_ulong(call, 0);
    if (format == ComputerNameDnsDomain || format == ComputerNamePhysicalDnsDomain)
        return call_real(call);
    return answer(call, (Convention){1, ERROR_MORE_DATA, false}, BEFORE_DOT);
}
