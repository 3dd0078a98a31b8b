/* What runs on the machine, what is plugged into it, and what it can reach. */
#define COBJMACROS
#include "question.h"

#include <iphlpapi.h>
#include <setupapi.h>
#include <tlhelp32.h>
#include <wbemcli.h>
#include <wininet.h>
#include <winternl.h>

static bool find_process(DWORD pid, PROCESSENTRY32 *entry)
{
    HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
    bool more = Process32First(snapshot, entry);
    while (more && entry->th32ProcessID != pid)
        more = Process32Next(snapshot, entry);
    CloseHandle(snapshot);
    return more;
}

QUESTION(parent, "parent")
{
    PROCESSENTRY32 entry = {.dwSize = sizeof entry};
    if (find_process(GetCurrentProcessId(), &entry) && find_process(entry.th32ParentProcessID, &entry))
        say_text(answer, entry.szExeFile);
}

QUESTION(module, "module") { say_whether(answer, GetModuleHandleA(NAME ".dll")); }

QUESTION(modules, "modules")
{
    MODULEENTRY32 entry = {.dwSize = sizeof entry};
    bool seen = false;
    HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPMODULE, 0);
    for (bool more = Module32First(snapshot, &entry); more; more = Module32Next(snapshot, &entry))
        seen |= !_stricmp(entry.szModule, NAME "-listed.dll");
    CloseHandle(snapshot);
    say_whether(answer, seen);
}

QUESTION(window, "window") { say_whether(answer, FindWindowA(NAME, NULL)); }

static BOOL CALLBACK note_window(HWND window, LPARAM seen)
{
    char title[ANSWER_SIZE] = "";
    GetWindowTextA(window, title, sizeof title);
    *(bool *)seen |= !strcmp(title, NAME "-listed");
    return TRUE;
}

QUESTION(windows, "windows")
{
    bool seen = false;
    EnumWindows(note_window, (LPARAM)&seen);
    say_whether(answer, seen);
}

QUESTION(foreground, "foreground") { GetWindowTextA(GetForegroundWindow(), answer, ANSWER_SIZE); }

QUESTION(service, "service") { say_whether(answer, OpenServiceA(OpenSCManagerA(NULL, NULL, SC_MANAGER_CONNECT), NAME, SERVICE_QUERY_STATUS)); }

QUESTION(services, "services")
{
    static ENUM_SERVICE_STATUSA services[4096];
    DWORD needed, count = 0;
    bool seen = false;
    SC_HANDLE manager = OpenSCManagerA(NULL, NULL, SC_MANAGER_ENUMERATE_SERVICE);
    EnumServicesStatusA(manager, SERVICE_WIN32, SERVICE_ACTIVE, services, sizeof services, &needed, &count, NULL);
    while (count--)
        seen |= !strcmp(services[count].lpServiceName, NAME "-listed");
    say_whether(answer, seen);
}

static const IP_ADAPTER_INFO *first_adapter(void)
{
    static IP_ADAPTER_INFO adapters[32];
    GetAdaptersInfo(adapters, &(ULONG){sizeof adapters});
    return adapters;
}

QUESTION(mac, "mac")
{
    const BYTE *mac = first_adapter()->Address;
    snprintf(answer, ANSWER_SIZE, "%02X:%02X:%02X:%02X:%02X:%02X", mac[0], mac[1], mac[2], mac[3], mac[4], mac[5]);
}

QUESTION(adapter, "adapter") { lstrcpynA(answer, first_adapter()->Description, ANSWER_SIZE); }

QUESTION(display, "display")
{
    DISPLAY_DEVICEA display = {.cb = sizeof display};
    if (EnumDisplayDevicesA(NULL, 0, &display, 0))
        lstrcpynA(answer, display.DeviceString, ANSWER_SIZE);
}

QUESTION(device, "device")
{
    SP_DEVINFO_DATA device = {.cbSize = sizeof device};
    HDEVINFO set = SetupDiGetClassDevsA(NULL, NULL, NULL, DIGCF_ALLCLASSES);
    for (DWORD i = 0; !*answer && SetupDiEnumDeviceInfo(set, i, &device); i++)
        SetupDiGetDeviceRegistryPropertyA(set, &device, SPDRP_DEVICEDESC, NULL, (BYTE *)answer, ANSWER_SIZE, NULL);
    SetupDiDestroyDeviceInfoList(set);
}

QUESTION(provider, "provider") { WNetGetProviderNameA(0x250000, answer, &(DWORD){ANSWER_SIZE}); }

NTSTATUS NTAPI NtOpenDirectoryObject(HANDLE *, ACCESS_MASK, OBJECT_ATTRIBUTES *);
NTSTATUS NTAPI NtQueryDirectoryObject(HANDLE, void *, ULONG, BOOLEAN, BOOLEAN, ULONG *, ULONG *);

QUESTION(objects, "objects")
{
    HANDLE directory = NULL;
    UNICODE_STRING root = {2, 2, L"\\"}, entry[128];
    bool seen = false;
    NtOpenDirectoryObject(&directory, 1, &(OBJECT_ATTRIBUTES){.Length = sizeof(OBJECT_ATTRIBUTES), .ObjectName = &root});
    for (ULONG place = 0; !NtQueryDirectoryObject(directory, entry, sizeof entry, TRUE, FALSE, &place, NULL);)
        seen |= !wcscmp(entry->Buffer, L"" NAME);
    say_whether(answer, seen);
}

static IWbemClassObject *first_row(const WCHAR *query)
{
    IWbemLocator *locator;
    IWbemServices *services;
    IEnumWbemClassObject *rows;
    IWbemClassObject *row;
    ULONG count = 0;
    CoInitializeEx(NULL, COINIT_MULTITHREADED);
    CoInitializeSecurity(NULL, -1, NULL, NULL, RPC_C_AUTHN_LEVEL_DEFAULT, RPC_C_IMP_LEVEL_IMPERSONATE, NULL, EOAC_NONE, NULL);
    if (SUCCEEDED(CoCreateInstance(&CLSID_WbemLocator, NULL, CLSCTX_INPROC_SERVER, &IID_IWbemLocator, (void **)&locator)) &&
        SUCCEEDED(IWbemLocator_ConnectServer(locator, SysAllocString(L"ROOT\\CIMV2"), NULL, NULL, NULL, 0, NULL, NULL, &services)) &&
        SUCCEEDED(IWbemServices_ExecQuery(services, SysAllocString(L"WQL"), SysAllocString(query), 0, NULL, &rows)))
        IEnumWbemClassObject_Next(rows, WBEM_INFINITE, 1, &row, &count);
    return count ? row : NULL;
}

QUESTION(wmi, "wmi") { say_whether(answer, first_row(L"SELECT * FROM Win32_BIOS WHERE Name = '" NAME "'")); }

QUESTION(wmi_property, "wmi-property")
{
    VARIANT value;
    IWbemClassObject *row = first_row(L"SELECT * FROM Win32_OperatingSystem");
    if (row && SUCCEEDED(IWbemClassObject_Get(row, L"Caption", 0, &value, NULL, NULL)) && V_VT(&value) == VT_BSTR)
        snprintf(answer, ANSWER_SIZE, "%ls", V_BSTR(&value));
}

QUESTION(internet, "internet") { say_whether(answer, InternetGetConnectedState(&(DWORD){0}, 0)); }

QUESTION(host, "host")
{
    WSADATA data;
    say_whether(answer, !WSAStartup(MAKEWORD(2, 2), &data) && gethostbyname(NAME ".invalid"));
}
