/* Converts between NT paths and subjects, which are spelt as a person would. */
#pragma once

#include "../core/text.h"

/* Returns false for a path that is none of the sample's concern, such as the console. */
bool path_subject(Text subject, const OBJECT_ATTRIBUTES *attributes);

/* Makes a Win32 path absolute, in place. */
WCHAR *path_absolute(Text path);

/* Attributes that name a subject, with the storage that they point to. */
typedef struct {
    OBJECT_ATTRIBUTES attributes;
    UNICODE_STRING name;
    Text text;
} NtName;

OBJECT_ATTRIBUTES *path_to_nt(NtName *nt, const WCHAR *subject);

static inline bool path_is_device(const WCHAR *subject) { return text_after(subject, L"\\\\.\\") || text_after(subject, L"\\Device\\"); }

static inline bool status_is_missing(NTSTATUS status)
{
    return status == STATUS_OBJECT_NAME_NOT_FOUND || status == STATUS_OBJECT_PATH_NOT_FOUND || status == STATUS_NO_SUCH_FILE ||
           status == STATUS_NO_SUCH_DEVICE || status == STATUS_BAD_DEVICE_TYPE || status == STATUS_BAD_NETWORK_PATH;
}

/* Not for devices: to ask about a pipe is to connect to it. */
bool path_exists(const WCHAR *subject);
