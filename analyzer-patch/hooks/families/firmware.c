/* The firmware's tables. Under a rule SMBIOS is written anew, and in the other
 * tables the maker's name replaces those of hypervisors. */
#include "../core/sys.h"
#include "hardware.h"

enum { SMBIOS = 0x52534d42, ACPI = 0x41435049, GET_TABLE = 1 }; /* 'RSMB' and 'ACPI' */
enum { BIOS = 0, SYSTEM = 1, BOARD = 2, CHASSIS = 3, PORT = 8, END = 127, PORT_COUNT = 40, SMBIOS_HEAD = 8 };
enum { ACPI_CHECKSUM = 9, ACPI_OEM = 10, ACPI_OEM_BYTES = 6, ACPI_HEAD = 36 };

typedef struct {
    ULONG provider, action, id, size;
    BYTE data[];
} Request;

typedef struct {
    ULONG size;
    WORD handles;
    BYTE bytes[2048];
} Table;

/* The maker is the first string of the system's structure. */
static WCHAR *read_maker(Text maker, const BYTE *table, ULONG size)
{
    for (ULONG at = SMBIOS_HEAD; at + 2 < size && at + table[at + 1] < size; at += 2) {
        const BYTE type = table[at];
        at += table[at + 1];
        if (type == SYSTEM)
            return text_read_counted(maker, table + at, size - at, false);
        while (at + 1 < size && (table[at] || table[at + 1]))
            at++;
    }
    return maker;
}

/* Adds a structure whose first field is its only string. */
static void add_structure(Table *table, BYTE type, BYTE length, const WCHAR *string)
{
    enum { LONGEST = 130 };
    BYTE *start = table->bytes + table->size;
    const WORD handle = table->handles++;
    memcpy(start, (BYTE[]){type, length, LOBYTE(handle), HIBYTE(handle), *string != 0}, 5);
    text_write(start + length, LONGEST, string, false);
    table->size += length + min(text_size(string, false), LONGEST - 1) + 2;
}

static NTSTATUS write_smbios(Call *call, Request *request, const WCHAR *maker)
{
    Table table = {SMBIOS_HEAD, 0, {0, 2, 7}};
    add_structure(&table, BIOS, 0x18, maker);
    add_structure(&table, SYSTEM, 0x1b, maker);
    add_structure(&table, BOARD, 0x0f, maker);
    add_structure(&table, CHASSIS, 0x15, maker);
    /* Samples take a short table for a virtual machine's. */
    for (int i = 0; i < PORT_COUNT; i++)
        add_structure(&table, PORT, 9, L"USB");
    add_structure(&table, END, 4, L"");
    *(ULONG *)(table.bytes + 4) = table.size - SMBIOS_HEAD;

    request->size = table.size;
    if (call->args[3])
        *(ULONG *)arg_pointer(call, 3) = sizeof *request + table.size;
    if (arg_ulong(call, 2) < sizeof *request + table.size)
        return STATUS_BUFFER_TOO_SMALL;
    memcpy(request->data, table.bytes, table.size);
    return STATUS_SUCCESS;
}

static void stamp(BYTE *at, size_t size, const WCHAR *maker)
{
    while (size--)
        *at++ = *maker ? RtlUpcaseUnicodeChar(*maker++) : ' ';
}

static void rename_maker(Request *request, const WCHAR *maker)
{
    static const WCHAR *const hypervisors[] = {L"VIRTUALBOX", L"VBOX", L"VMWARE", L"QEMU", L"BOCHS", L"BXPC", L"INNOTEK", L"ORACLE", L"SEABIOS"};
    BYTE *data = request->data;
    for (ULONG at = 0; at < request->size; at++) {
        for (size_t i = 0; i < COUNT(hypervisors); i++) {
            size_t same = 0;
            while (hypervisors[i][same] && at + same < request->size && (data[at + same] & ~' ') == hypervisors[i][same])
                same++;
            if (!hypervisors[i][same])
                stamp(data + at, same, maker);
        }
    }
    if (request->provider != ACPI || request->size < ACPI_HEAD)
        return;
    stamp(data + ACPI_OEM, ACPI_OEM_BYTES, maker);
    BYTE sum = 0;
    for (ULONG at = 0; at < request->size; at++)
        sum += data[at];
    data[ACPI_CHECKSUM] -= sum;
}

uint64_t firmware_table(Call *call)
{
    Text real = L"";
    Request *request = arg_pointer(call, 1);
    if (arg_ulong(call, 2) < sizeof *request || !readable(request, arg_ulong(call, 2)) || request->action != GET_TABLE)
        return call_real(call);
    const Rule *rule = rule_for(call, FAMILY_FIRMWARE, L"");
    const NTSTATUS status = call_real(call);
    if (NT_SUCCESS(status) && request->provider == SMBIOS)
        read_maker(real, request->data, request->size);
    else if (NT_SUCCESS(status) && request->provider == ACPI && request->size >= ACPI_HEAD)
        text_read_counted(real, request->data + ACPI_OEM, ACPI_OEM_BYTES, false);
    /* To ask for a table's size is only a step towards reading it. */
    if (rule || status != STATUS_BUFFER_TOO_SMALL)
        answer_text(call, FAMILY_FIRMWARE, real);

    if (rule && request->provider == SMBIOS)
        return write_smbios(call, request, rule_text(rule));
    if (rule && NT_SUCCESS(status))
        rename_maker(request, rule_text(rule));
    return status;
}
