#include "sys.h"

#include "exports.h"

/* Each call loads its own number and then runs the tail of one stub in ntdll that
 * capemon leaves alone. A copy of the stub would not do: on Windows 10 capemon
 * reports any system call that returns outside ntdll as the sample's. */
#define DONOR "NtAccessCheckAndAuditAlarm"
const BYTE *sys_donor_tail;

#ifdef _WIN64
static const BYTE stub_head[] = {0x4c, 0x8b, 0xd1, 0xb8}; /* mov r10, rcx; mov eax, */
#define THUNK(name) \
    ".globl sys_" name "\nsys_" name ": movq %rcx, %r10; movl number_" name "(%rip), %eax; jmp *sys_donor_tail(%rip)"
#else
static const BYTE stub_head[] = {0xb8}; /* mov eax, */
#define THUNK(name) ".globl _sys_" name "\n_sys_" name ": movl _number_" name ", %eax; jmp sys_enter"
/* Copies the arguments, of which no call has over 11, and undoes whatever the donor pops. */
__asm__(".text\nsys_enter: pushl %ebp; movl %esp, %ebp; movl $11, %ecx\n"
        "1: pushl 4(%ebp,%ecx,4); loop 1b\n"
        "call *_sys_donor_tail; leave; ret");
#endif

#define DEFINE(name, ...) \
    ULONG number_##name; \
    __asm__(".text\n" THUNK(#name));
SYSTEM_CALLS(DEFINE)

static const BYTE *plain_stub(const char *name)
{
    const BYTE *stub = export_of((BYTE *)GetModuleHandleW(L"ntdll.dll"), name);
    return stub && !memcmp(stub, stub_head, sizeof stub_head) ? stub + sizeof stub_head : NULL;
}

void sys_head(const char *name, SystemCallHead *head)
{
    const BYTE *number = plain_stub(name);
    if (number)
        memcpy(head, number - sizeof stub_head, sizeof *head);
}

const char *sys_start(void)
{
#define ROW(name, ...) {#name, &number_##name},
    static const struct {
        const char *name;
        ULONG *number;
    } calls[] = {SYSTEM_CALLS(ROW)};

    for (size_t i = 0; i < COUNT(calls); i++) {
        const BYTE *number = plain_stub(calls[i].name);
        if (!number)
            return calls[i].name;
        memcpy(calls[i].number, number, sizeof(ULONG));
    }
    const BYTE *number = plain_stub(DONOR);
    if (!number)
        return DONOR;
    sys_donor_tail = number + sizeof(ULONG);
    return NULL;
}

void *pages_new(SIZE_T size)
{
    void *pages = NULL;
    NTSTATUS status = sys_NtAllocateVirtualMemory(THIS_PROCESS, &pages, 0, &size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
    return NT_SUCCESS(status) ? pages : NULL;
}

void pages_free(void *pages)
{
    SIZE_T size = 0;
    if (pages)
        sys_NtFreeVirtualMemory(THIS_PROCESS, &pages, &size, MEM_RELEASE);
}

bool readable(const void *start, SIZE_T size)
{
    const BYTE *at = start, *end = at + size;
    const NT_TIB *stack = &teb()->tib;
    if (!at || end < at)
        return false;
    if (at >= (BYTE *)stack->StackLimit && end <= (BYTE *)stack->StackBase)
        return true;
    while (at < end) {
        MEMORY_BASIC_INFORMATION region;
        if (!NT_SUCCESS(sys_NtQueryVirtualMemory(THIS_PROCESS, at, 0, &region, sizeof region, NULL)) ||
            region.State != MEM_COMMIT || region.Protect & (PAGE_NOACCESS | PAGE_GUARD))
            return false;
        at = (BYTE *)region.BaseAddress + region.RegionSize;
    }
    return true;
}

bool unlock(Unlocked *memory, void *start, SIZE_T size)
{
    *memory = (Unlocked){start, size, 0};
    /* Executable, since another thread may be running code on the same page. */
    return NT_SUCCESS(sys_NtProtectVirtualMemory(THIS_PROCESS, &memory->start, &memory->size, PAGE_EXECUTE_READWRITE, &memory->protection));
}

void relock(Unlocked *memory)
{
    sys_NtProtectVirtualMemory(THIS_PROCESS, &memory->start, &memory->size, memory->protection, &memory->protection);
}

bool overwrite(void *at, const void *bytes, SIZE_T size)
{
    Unlocked memory;
    if (!unlock(&memory, at, size))
        return false;
    /* One store where it can be, so that no thread reads half a table entry. */
    if (size == sizeof(UINT_PTR))
        *(volatile UINT_PTR *)at = *(const UINT_PTR *)bytes;
    else if (size == sizeof(DWORD))
        *(volatile DWORD *)at = *(const DWORD *)bytes;
    else
        memcpy(at, bytes, size);
    relock(&memory);
    return true;
}

int64_t shared_time(ULONG offset)
{
    /* The low part, then the high part twice. */
    const volatile ULONG *time = (const volatile ULONG *)(UINT_PTR)(0x7ffe0000 + offset);
    ULONG low, high;
    do {
        high = time[1];
        low = time[0];
    } while (high != time[2]);
    return (uint64_t)high << 32 | low;
}
