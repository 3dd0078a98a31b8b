/* One process, by id or by handle. A handle to an added process is one to the
 * sample's own, without the rights to stop it: what is injected there still runs. */
#include "processes.h"

#include "../core/handles.h"
#include "../core/sys.h"
#include "actions.h"
#include "children.h"

/* Above the ids of a guest that has just booted, and below 65,536 as most are. */
enum { FIRST_FORGED_ID = 40000 };

DWORD process_forged_id(const Rule *addition) { return FIRST_FORGED_ID + 4 * (addition - trial->rules); }

static const Rule *addition_with_id(DWORD pid)
{
    EACH_ADDITION(rule, PROCESSES)
        if (process_forged_id(rule) == pid)
            return rule;
    return NULL;
}

static const Rule *addition_behind(HANDLE process)
{
    Text name;
    return handle_name(process, HANDLE_PROCESS, name) ? list_rule(PROCESSES, name) : NULL;
}

static bool is_parent(DWORD pid)
{
    PROCESS_BASIC_INFORMATION basics;
    static DWORD parent;
    if (!parent && NT_SUCCESS(sys_NtQueryInformationProcess(THIS_PROCESS, ProcessBasicInformation, &basics, sizeof basics, NULL)))
        parent = (DWORD)basics.InheritedFromUniqueProcessId;
    return pid && pid == parent && run_state->members[0].pid == this_pid();
}

const WCHAR *process_known_as(Call *call, DWORD pid, const WCHAR *real, bool incidental)
{
    /* By name too: a launcher may start its twin of the other bitness. */
    if (run_state->launcher_pid && (pid == run_state->launcher_pid || text_equal(real, L"launch32.exe") || text_equal(real, L"launch64.exe")))
        real = L"explorer.exe";
    if (!is_parent(pid))
        return real;
    const Rule *rule = rule_for(call, FAMILY_PARENT, L"");
    report_query(call, (Query){FAMILY_PARENT, .real = ANSWER_TEXT(real), .rule = rule, .incidental = incidental});
    return rule ? rule_text(rule) : real;
}

/* NULL for a hidden process. */
static const WCHAR *name_shown(Call *call, DWORD pid, Text real, bool incidental)
{
    HANDLE process = process_open(pid, PROCESS_QUERY_LIMITED_INFORMATION);
    if (!process)
        return text_set(real, L"");
    process_name(real, process);
    sys_NtClose(process);
    return list_shown(PROCESSES, process_known_as(call, pid, real, incidental));
}

/* NtOpenProcess */
uint64_t process_open_by_id(Call *call)
{
    const CLIENT_ID *asked = arg_pointer(call, 3);
    if (!readable(asked, sizeof *asked) || (UINT_PTR)asked->UniqueProcess == this_pid())
        return call_real(call);

    Text real;
    const DWORD pid = (DWORD)(UINT_PTR)asked->UniqueProcess;
    const Rule *addition = addition_with_id(pid);
    if (!addition)
        return name_shown(call, pid, real, true) ? act_on(call, L"", NULL) : (ULONG)STATUS_INVALID_CID;

    const CLIENT_ID self = {.UniqueProcess = teb()->process_id};
    const ACCESS_MASK wanted = arg_ulong(call, 1) & (MAXIMUM_ALLOWED | GENERIC_ALL) ? PROCESS_ALL_ACCESS : arg_ulong(call, 1);
    call->args[1] = (wanted | PROCESS_QUERY_LIMITED_INFORMATION) & ~(PROCESS_TERMINATE | PROCESS_SUSPEND_RESUME | GENERIC_WRITE | GENERIC_EXECUTE);
    call->args[3] = (UINT_PTR)&self;
    const NTSTATUS status = act_on(call, L"", NULL);
    if (NT_SUCCESS(status))
        handle_remember(*(HANDLE *)arg_pointer(call, 0), HANDLE_PROCESS, list_item(addition));
    return status;
}

/* GetProcessId */
uint64_t process_id_of(Call *call)
{
    const Rule *addition = addition_behind(arg_pointer(call, 0));
    return addition ? process_forged_id(addition) : call_real(call);
}

static NTSTATUS NTAPI end_forged(HANDLE process)
{
    const Rule *addition = addition_behind(process);
    if (!addition)
        return STATUS_PROCESS_IS_TERMINATING;
    rule_mark(addition, RULE_SPENT);
    return STATUS_SUCCESS;
}

/* NtTerminateProcess */
uint64_t process_end(Call *call)
{
    Text name;
    if (handle_name(arg_pointer(call, 0), HANDLE_PROCESS, name))
        call->real = end_forged;
    return act(call);
}

/* The path of a process under a name that is not its own. Only a base name has no folder. */
static WCHAR *forge_path(Text path, const WCHAR *name)
{
    const WCHAR *colon = text_find(path, ':'), *volume = text_after(path, L"\\Device\\");
    WCHAR *root = colon || volume ? text_find(colon ? colon : volume, '\\') : NULL;
    if (!root)
        return text_set(path, name);
    *root = 0;
    return text_join(text_add(path, text_equal(name, L"explorer.exe") ? L"\\Windows" : L"\\Program Files"), path, name);
}

/* Writes as the API would. Of them all, only QueryFullProcessImageName takes its size by pointer. */
static uint64_t give_path(Call *call, int buffer_arg, bool by_pointer, const WCHAR *path)
{
    const ULONG length = text_size(path, call_is_wide(call));
    ULONG *size = by_pointer ? arg_pointer(call, buffer_arg + 1) : (ULONG *)&call->args[buffer_arg + 1];
    const bool cuts = !by_pointer && call->api->arg_count == 4;
    if (length >= *size && !cuts)
        return fail_with(ERROR_INSUFFICIENT_BUFFER);
    text_write(arg_pointer(call, buffer_arg), *size, path, call_is_wide(call));
    *size = length < *size ? length : *size;
    return by_pointer ? TRUE : *size;
}

uint64_t process_path(Call *call)
{
    Text real = L"", forged, path;
    const HANDLE process = arg_pointer(call, 0);
    const DWORD pid = process_id(process);
    const bool by_pointer = call->api->name[0] == 'Q';
    const int buffer_arg = call->api->arg_count - 2;
    const WCHAR *name = handle_name(process, HANDLE_PROCESS, forged) ? forged : pid && pid != this_pid() ? name_shown(call, pid, real, false) : real;
    if (!name || name == real)
        return call_real(call);

    ULONG size = TEXT_MAX;
    UINT_PTR *args = call->args + buffer_arg;
    const UINT_PTR asked[] = {args[0], args[1]};
    args[0] = (UINT_PTR)path, args[1] = by_pointer ? (UINT_PTR)&size : size;
    if (!(ULONG)call_real(call))
        return 0;
    Text whole;
    arg_text(call, buffer_arg, whole);
    args[0] = asked[0], args[1] = asked[1];
    const WCHAR *extension = text_find_last(whole, '.');
    return give_path(call, buffer_arg, by_pointer, extension && text_equal(extension, L".dll") ? whole : forge_path(whole, name));
}
