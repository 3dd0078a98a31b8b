/* Registry values. A subject is key\name, and the nameless value is key\(Default). */
#pragma once

#include "../core/report.h"

WCHAR *value_subject(Text subject, const WCHAR *key, const WCHAR *name);

/* The caller's side of NtQueryValueKey and NtEnumerateValueKey. */
typedef struct {
    ULONG class;
    BYTE *buffer;
    ULONG capacity;
    ULONG *needed;
} ValueReply;

/* Answers for a value that a rule makes exist, as the kernel would. Returns false
 * where the real value serves. */
bool value_forge(HANDLE key, const WCHAR *name, const Rule *rule, ValueReply reply, NTSTATUS *status);

/* Records the query, with the real data. */
void value_report(Call *call, HANDLE key, const WCHAR *name, const WCHAR *subject, const Rule *rule);
