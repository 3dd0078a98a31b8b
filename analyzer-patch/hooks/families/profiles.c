/* Settings in INI files. The files' own hooks enforce the rules. This tells what a
 * file would have to hold for the sample to read the setting that it wants. */
#include "../core/hints.h"
#include "paths.h"

/* GetPrivateProfileString */
uint64_t profile_string(Call *call)
{
    enum { SECTION, KEY, DEFAULT, BUFFER, CAPACITY, FILE_NAME };
    Text path, lead = L"[", text;
    const uint64_t result = call_real(call);
    const ULONG error = teb()->last_error;
    /* A name without a folder is looked for in the Windows folder, and not in the current one. */
    if (!call->args[SECTION] || !call->args[KEY] || !text_find(arg_text(call, FILE_NAME, path), '\\') || call->origin != ORIGIN_SAMPLE)
        return result;

    path_absolute(path);
    report_query(call, (Query){FAMILY_CONTENTS, path, .real = ANSWER_FOUND(path_exists(path)), .rule = rule_for(call, FAMILY_CONTENTS, path)});
    text_add(text_add(lead, arg_text(call, SECTION, text)), L"]\r\n");
    text_add(text_add(lead, arg_text(call, KEY, text)), L"=");
    hints_follow_field(call, FAMILY_CONTENTS, path, lead, text_read_counted(text, arg_pointer(call, BUFFER), (ULONG)result, call_is_wide(call)));
    set_error(error);
    return result;
}
