/* Registry keys. A subject is spelt as in regedit, with HKLM and HKCU, and is the
 * same in the 32-bit and the 64-bit view. */
#pragma once

#include "../core/report.h"

/* The subject of an open key. Returns false where the handle is none. */
bool key_subject(Text subject, HANDLE key);

/* Opens a key, and makes it and those above it where they are missing. view is 0,
 * KEY_WOW64_32KEY or KEY_WOW64_64KEY. Returns NULL where it cannot. */
HANDLE key_make(const WCHAR *subject, ACCESS_MASK view, bool *made);

/* Whether the sample must not see the key. Sets rule where one says so. */
bool key_is_hidden(Call *call, const WCHAR *subject, const Rule **rule);

/* Records a change, unless it is a library's upkeep of its own settings. */
static inline void registry_report(Call *call, const char *effect, const WCHAR *target, const WCHAR *detail, bool failed)
{
    if (!call->indirect)
        report_action(call, effect, target, detail, failed);
}

void keys_prepare(void);
