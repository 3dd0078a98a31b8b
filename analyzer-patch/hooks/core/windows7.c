#include "windows7.h"

#include "loader.h"
#include "modules.h"

enum { ENTRY_PROCESSED = 0x4000, ATTACH_CALLED = 0x80000 };

static struct {
    LoaderEntry *entry;
    void *entry_point;
} released[128];
static size_t released_count;

/* From KUSER_SHARED_DATA, which no compatibility setting changes. */
static bool is_windows7(void) { return *(volatile ULONG *)0x7ffe026c == 6 && *(volatile ULONG *)0x7ffe0270 <= 1; }

void windows7_release_libraries(const BYTE *self)
{
    if (!is_windows7())
        return;
    modules_start();
    EACH_LOADER_ENTRY(entry) {
        const bool waiting = entry->flags & ENTRY_PROCESSED && !(entry->flags & ATTACH_CALLED) && entry->entry_point;
        if (!waiting || entry->base == self || entry->base == peb()->image || !in_windows_folder(entry->path.Buffer) ||
            released_count == COUNT(released))
            continue;
        released[released_count].entry = entry;
        released[released_count++].entry_point = entry->entry_point;
        entry->flags &= ~ENTRY_PROCESSED;
    }
}

static BOOL WINAPI start_no_more(HINSTANCE image, DWORD reason, void *context)
{
    for (size_t i = 0; i < released_count; i++) {
        if (released[i].entry->base != (BYTE *)image)
            continue;
        if (reason != DLL_PROCESS_ATTACH)
            return ((BOOL(WINAPI *)(HINSTANCE, DWORD, void *))released[i].entry_point)(image, reason, context);
        released[i].entry->entry_point = released[i].entry_point;
    }
    return TRUE;
}

void windows7_settle_libraries(void)
{
    for (size_t i = 0; i < released_count; i++) {
        released[i].entry->flags |= ENTRY_PROCESSED;
        if (released[i].entry->flags & ATTACH_CALLED)
            released[i].entry->entry_point = start_no_more;
    }
}
