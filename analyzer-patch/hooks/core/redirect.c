#include "redirect.h"

#include "exports.h"
#include "loader.h"
#include "placement.h"
#include "sys.h"
#include "trace.h"

_Static_assert(offsetof(Stub, pops) == 16, "entry.S reads this field");

void hook_entry(void);

/* The first instruction does not depend on where it stands: capemon follows a late
 * DLL's jump thunks, and may move that instruction to make room for a hook. */
static void write_stub(Stub *stub, const Api *api, void *real)
{
    *stub = (Stub){.entry = hook_entry, .real = real, .api = api};
    stub->pops = api->flags & API_CDECL ? 0 : api->arg_count * sizeof(UINT_PTR);
#ifdef _WIN64
    memcpy(stub->code, "\x49\xba________\x41\xff\x62\x18\xcc\xcc", 16); /* mov r10, stub; jmp [r10 + entry] */
    memcpy(stub->code + 2, &stub, sizeof stub);
#else
    memcpy(stub->code, "\xb8____\x90\x90\x90\x90\x90\xff\x60\x14\xcc\xcc\xcc", 16); /* mov eax, stub; jmp [eax + entry] */
    memcpy(stub->code + 1, &stub, sizeof stub);
#endif
}

static uint64_t dll_bits(const WCHAR *name)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < catalog_dll_count; i++) {
        const WCHAR *rest = text_after(name, catalog_dlls[i]);
        /* Digits may follow, as in msvcr100.dll. */
        while (rest && *rest >= '0' && *rest <= '9')
            rest++;
        if (rest && text_equal(rest, L".dll"))
            bits |= 1ull << i;
    }
    return bits;
}

static const Stub *stub_for(const Module *module, const void *real)
{
    for (size_t i = 0; i < module->stub_count; i++)
        if (module->stubs[i].real == real)
            return &module->stubs[i];
    return NULL;
}

/* Makes a table writable for as long as it takes to change it. */
typedef struct {
    void *start;
    SIZE_T size;
    ULONG protection;
} Unlocked;

static bool unlock(Unlocked *table, void *start, SIZE_T size)
{
    *table = (Unlocked){start, size, 0};
    /* Executable, since tables share pages with code that other threads may be running. */
    return NT_SUCCESS(sys_NtProtectVirtualMemory(THIS_PROCESS, &table->start, &table->size, PAGE_EXECUTE_READWRITE, &table->protection));
}

static void relock(Unlocked *table)
{
    sys_NtProtectVirtualMemory(THIS_PROCESS, &table->start, &table->size, table->protection, &table->protection);
}

/* Goes by address, so that a function's other names (ZwClose) follow. */
static bool switch_exports(const Module *module)
{
    const IMAGE_NT_HEADERS *headers = headers_of(module->base);
    const IMAGE_EXPORT_DIRECTORY *exports =
        (void *)(module->base + headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_EXPORT].VirtualAddress);
    DWORD *entries = (void *)(module->base + exports->AddressOfFunctions);
    Unlocked table;
    if (!unlock(&table, entries, exports->NumberOfFunctions * sizeof *entries))
        return false;
    for (DWORD i = 0; i < exports->NumberOfFunctions; i++) {
        const Stub *stub = stub_for(module, module->base + entries[i]);
        if (stub)
            entries[i] = (DWORD)((UINT_PTR)stub - (UINT_PTR)module->base);
    }
    relock(&table);
    return true;
}

void redirect_exports(Module *module, const WCHAR *name)
{
    const uint64_t dlls = module->owner == OWNER_SAMPLE ? 0 : dll_bits(name);
    SIZE_T size = 0;
    for (size_t i = 0; i < catalog_api_count; i++)
        size += catalog_apis[i].dlls & dlls ? sizeof(Stub) : 0;
    if (!size)
        return;

    void *block = module->stubs = stub_block(module, size);
    for (size_t i = 0; block && i < catalog_api_count; i++) {
        void *real = catalog_apis[i].dlls & dlls ? export_of(module->base, catalog_apis[i].name) : NULL;
        if (real && !stub_for(module, real))
            write_stub(&module->stubs[module->stub_count++], &catalog_apis[i], real);
    }
    ULONG protection;
    if (!block || !NT_SUCCESS(sys_NtProtectVirtualMemory(THIS_PROCESS, &block, &size, PAGE_EXECUTE_READ, &protection)) ||
        (module->stub_count && !switch_exports(module))) {
        Text warning;
        module->stub_count = 0;
        trace_note("blind", text_add(text_set(warning, L"no hooks could be set in "), name));
    }
}

static void redirect_table(void **entries)
{
    size_t count = 0;
    while (entries[count])
        count++;

    Unlocked table = {0};
    for (size_t i = 0; i < count; i++) {
        const Module *exporter = module_at(entries[i]);
        const Stub *stub = exporter ? stub_for(exporter, entries[i]) : NULL;
        if (!stub)
            continue;
        if (!table.start && !unlock(&table, entries, count * sizeof *entries))
            return;
        entries[i] = (void *)stub;
    }
    if (table.start)
        relock(&table);
}

void redirect_imports(const Module *module)
{
    const IMAGE_NT_HEADERS *headers = headers_of(module->base);
    if (module->owner == OWNER_HOOKS || headers->OptionalHeader.NumberOfRvaAndSizes <= IMAGE_DIRECTORY_ENTRY_IMPORT)
        return;
    DWORD offset = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
    /* A packed sample may have wiped or reused these tables by now. */
    for (const IMAGE_IMPORT_DESCRIPTOR *import = (void *)(module->base + offset);
         offset && readable(import, sizeof *import) && import->Name && import->FirstThunk; import++)
        if (import->FirstThunk < module->size && readable(module->base + import->FirstThunk, sizeof(void *)))
            redirect_table((void **)(module->base + import->FirstThunk));
}

void redirect_forget(Module *module)
{
    module->stub_count = 0;
    pages_free(module->stubs);
}

void *redirect_undo(void *address)
{
    for (Module *module = NULL; (module = module_after(module));) {
        const UINT_PTR offset = (UINT_PTR)address - (UINT_PTR)module->stubs;
        if (offset < module->stub_count * sizeof(Stub) && offset % sizeof(Stub) == 0)
            return ((Stub *)address)->real;
    }
    return address;
}

void *real_export(const WCHAR *dll, const char *name)
{
    EACH_LOADER_ENTRY(entry)
        if (text_equal(entry->name.Buffer, dll))
            return redirect_undo(export_of(entry->base, name));
    return NULL;
}
