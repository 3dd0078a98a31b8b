#include "loader.h"

#include "redirect.h"
#include "wine.h"

LoaderEntry *loader_entry_after(const LoaderEntry *entry)
{
    const LIST_ENTRY *head = &peb()->loader->in_load_order;
    LIST_ENTRY *next = entry ? entry->in_load_order.Flink : head->Flink;
    return next == head ? NULL : (LoaderEntry *)next;
}

LoaderEntry *loader_entry_at(const BYTE *image)
{
    EACH_LOADER_ENTRY(entry)
        if (entry->base == image)
            return entry;
    return NULL;
}

void *loader_listen(LoaderListener *listener)
{
    NTSTATUS(NTAPI * listen)(ULONG, LoaderListener *, void *, void **) = real_export(L"ntdll.dll", "LdrRegisterDllNotification");
    void *cookie = NULL;
    return listen && NT_SUCCESS(listen(0, listener, NULL, &cookie)) ? cookie : NULL;
}

void loader_stop_listening(void *cookie)
{
    NTSTATUS(NTAPI * stop)(void *) = real_export(L"ntdll.dll", "LdrUnregisterDllNotification");
    if (cookie)
        stop(cookie);
}

/* The link keeps its own pointers, since the loader may be standing on it. */
static void step_out(LIST_ENTRY *link)
{
    if (link->Flink && link->Flink->Blink == link) {
        link->Flink->Blink = link->Blink;
        link->Blink->Flink = link->Flink;
    }
}

void loader_hide(const BYTE *image)
{
    LoaderEntry *entry = loader_entry_at(image);
    wine_allow_hiding(entry);
    step_out(&entry->in_load_order);
    step_out(&entry->in_memory_order);
    step_out(&entry->in_init_order);
    step_out(&entry->in_hash_bucket);
}
