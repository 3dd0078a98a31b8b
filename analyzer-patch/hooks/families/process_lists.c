/* Lists of processes. Toolhelp and psapi make theirs from NtQuerySystemInformation's. */
#include "../core/sys.h"
#include "processes.h"

#include <tlhelp32.h>
#include <wtsapi32.h>

typedef SYSTEM_PROCESS_INFORMATION Process;

/* The sample's buffer, which is measured even after it is full. */
typedef struct {
    BYTE *start;
    ULONG capacity, size;
    ULONG thread_size;
    Process *last;
} Reply;

static Process *next_of(const Process *process)
{
    return process->NextEntryOffset ? (Process *)((BYTE *)process + process->NextEntryOffset) : NULL;
}

/* Returns NULL where the entry does not fit. */
static Process *append(Reply *reply, const Process *model, ULONG threads, const WCHAR *name)
{
    const ULONG fixed = sizeof *model + threads * reply->thread_size, length = text_length(name) * sizeof(WCHAR);
    const ULONG offset = reply->size;
    reply->size += (fixed + length + sizeof(WCHAR) + 7) & ~7;
    if (reply->size > reply->capacity)
        return NULL;

    Process *entry = memcpy(reply->start + offset, model, fixed);
    WCHAR *copy = memcpy((BYTE *)entry + fixed, name, length + sizeof(WCHAR));
    entry->ImageName = length ? (UNICODE_STRING){length, length + sizeof(WCHAR), copy} : (UNICODE_STRING){0};
    entry->NumberOfThreads = threads;
    entry->NextEntryOffset = 0;
    if (reply->last)
        reply->last->NextEntryOffset = (BYTE *)entry - (BYTE *)reply->last;
    return reply->last = entry;
}

/* An added process looks like the sample's own, with one thread. */
static void append_added(Reply *reply, const Process *self, const Rule *addition)
{
    Process *entry = append(reply, self, 1, list_item(addition));
    if (!entry)
        return;
    CLIENT_ID *thread = &((SYSTEM_THREADS *)(entry + 1))->ClientId;
    thread->UniqueProcess = entry->UniqueProcessId = (HANDLE)(UINT_PTR)process_forged_id(addition);
    thread->UniqueThread = (HANDLE)(UINT_PTR)(process_forged_id(addition) + 4 * TRIAL_MAX_RULES);
}

static void edit(Call *call, Reply *reply, const Process *first)
{
    Listing listing;
    const Process *self = NULL;
    listing_begin(&listing, call, PROCESSES);
    for (const Process *process = first; process; process = next_of(process)) {
        Text real;
        const DWORD pid = (DWORD)(UINT_PTR)process->UniqueProcessId;
        const WCHAR *name = text_read_unicode(real, &process->ImageName);
        /* No machine hides a process from itself. */
        if (pid == this_pid())
            self = process;
        else
            name = listing_show(&listing, process_known_as(call, pid, real, true));
        if (name)
            append(reply, process, process->NumberOfThreads, name);
    }
    for (const Rule *rule = NULL; self && (rule = listing_rest(&listing, rule));)
        append_added(reply, self, rule);
}

uint64_t processes_list(Call *call)
{
    enum { SLACK = 0x10000, THREAD = sizeof(void *) == 8 ? 80 : 64, EXTENDED_THREAD = sizeof(void *) == 8 ? 136 : 96 };
    const ULONG class = arg_ulong(call, 0);
    Reply reply = {arg_pointer(call, 1), arg_ulong(call, 2), .thread_size = class == SystemProcessInformation ? THREAD : EXTENDED_THREAD};
    ULONG *needed = arg_pointer(call, 3), size = 0;
    if ((reply.capacity && !readable(reply.start, reply.capacity)) || (needed && !readable(needed, sizeof *needed)))
        return call_real(call);

    sys_NtQuerySystemInformation(class, NULL, 0, &size);
    Process *real = pages_new(size += size + SLACK);
    if (!real)
        return call_real(call);
    call->args[1] = (UINT_PTR)real, call->args[2] = size;
    NTSTATUS status = call_real(call);
    if (NT_SUCCESS(status)) {
        edit(call, &reply, real);
        if (needed)
            *needed = reply.size;
        status = reply.size > reply.capacity ? STATUS_INFO_LENGTH_MISMATCH : status;
    }
    pages_free(real);
    return status;
}

/* Process32First and Process32Next. The snapshot is edited already, but the
 * comparisons that tell what the sample looks for follow these calls. */
uint64_t processes_step(Call *call)
{
    Text name;
    const PROCESSENTRY32W *entry = arg_pointer(call, 1);
    const uint64_t result = call_real(call);
    report_query(call, (Query){FAMILY_PROCESSES, .real = ANSWER_FOUND(true)});
    if ((BOOL)result && entry->th32ProcessID && entry->th32ProcessID != this_pid() &&
        !list_rule(PROCESSES, text_read(name, entry->szExeFile, call_is_wide(call))))
        report_item(call, FAMILY_PROCESSES, NULL, name);
    return result;
}

/* Returns where the next name goes. */
static BYTE *put_name(const Call *call, WTS_PROCESS_INFOW *entry, BYTE *at, const WCHAR *name)
{
    text_write(entry->pProcessName = (WCHAR *)at, TEXT_MAX, name, call_is_wide(call));
    return at + sizeof(Text);
}

/* WTSEnumerateProcesses, which on Windows asks a service. The real block is kept, for the SIDs in it. */
uint64_t processes_of_server(Call *call)
{
    const uint64_t result = call_real(call);
    if (!(BOOL)result || arg_pointer(call, 0) != WTS_CURRENT_SERVER_HANDLE)
        return result;
    WTS_PROCESS_INFOW **entries = arg_pointer(call, 3), self = {0};
    DWORD *count = arg_pointer(call, 4), kept = 0;
    const size_t room = *count + trial->rule_count;
    WTS_PROCESS_INFOW *edited = LocalAlloc(LMEM_FIXED, room * (sizeof *edited + sizeof(Text)));
    if (!edited)
        return result;

    Listing listing;
    BYTE *names = (BYTE *)(edited + room);
    listing_begin(&listing, call, PROCESSES);
    for (const WTS_PROCESS_INFOW *entry = *entries; entry < *entries + *count; entry++) {
        Text real;
        const WCHAR *name = text_read(real, entry->pProcessName, call_is_wide(call));
        if (entry->ProcessId == this_pid())
            self = *entry;
        else if (!(name = listing_show(&listing, process_known_as(call, entry->ProcessId, real, true))))
            continue;
        edited[kept] = *entry;
        names = put_name(call, &edited[kept++], names, name);
    }
    for (const Rule *rule = NULL; (rule = listing_rest(&listing, rule));) {
        edited[kept] = self;
        edited[kept].ProcessId = process_forged_id(rule);
        names = put_name(call, &edited[kept++], names, list_item(rule));
    }
    *entries = edited, *count = kept;
    return result;
}
