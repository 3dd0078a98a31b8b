// cflags: -lshell32 -lntdll
// Starts itself in every way, and each child exits with 7 if the policy holds in it.
#include "probe.h"
#include <shellapi.h>
#include <stdlib.h>
#include <winternl.h>

static char self[MAX_PATH], command[2 * MAX_PATH];
static WCHAR self_wide[MAX_PATH], command_wide[2 * MAX_PATH];
static STARTUPINFOA startup = {.cb = sizeof startup};
static STARTUPINFOW startup_wide = {.cb = sizeof startup_wide};
static PROCESS_INFORMATION child;

static BOOL exits_with(HANDLE process, DWORD wanted)
{
	DWORD code = 0;
	return !WaitForSingleObject(process, INFINITE) && GetExitCodeProcess(process, &code) && code == wanted;
}

#define STARTS(call) CHECK((BOOL)(call) && exits_with(child.hProcess, 7))

static void starting(void)
{
	HANDLE token;
	SHELLEXECUTEINFOA request = {.cbSize = sizeof request, .fMask = SEE_MASK_NOCLOSEPROCESS, .lpFile = self, .lpParameters = "child"};
	SHELLEXECUTEINFOW request_wide = {.cbSize = sizeof request, .fMask = SEE_MASK_NOCLOSEPROCESS, .lpFile = self_wide, .lpParameters = L"child"};
	OpenProcessToken(GetCurrentProcess(), TOKEN_ALL_ACCESS, &token);
	STARTS(CreateProcessA(NULL, command, NULL, NULL, FALSE, 0, NULL, NULL, &startup, &child));
	STARTS(CreateProcessW(NULL, command_wide, NULL, NULL, FALSE, 0, NULL, NULL, &startup_wide, &child));
	STARTS(CreateProcessAsUserA(token, NULL, command, NULL, NULL, FALSE, 0, NULL, NULL, &startup, &child));
	STARTS(CreateProcessAsUserW(token, NULL, command_wide, NULL, NULL, FALSE, 0, NULL, NULL, &startup_wide, &child));
	STARTS(CreateProcessWithTokenW(token, 0, NULL, command_wide, 0, NULL, NULL, &startup_wide, &child));
	STARTS(API("kernel32", "CreateProcessInternalA")(NULL, NULL, command, NULL, NULL, FALSE, 0, NULL, NULL, &startup, &child, NULL));
	STARTS(API("kernel32", "CreateProcessInternalW")(NULL, NULL, command_wide, NULL, NULL, FALSE, 0, NULL, NULL, &startup_wide, &child, NULL));
	CHECK(ShellExecuteExA(&request) && exits_with(request.hProcess, 7));
	CHECK(ShellExecuteExW(&request_wide) && exits_with(request_wide.hProcess, 7));
	CHECK((INT_PTR)ShellExecuteA(NULL, NULL, self, "child", NULL, 0) > 32 && (INT_PTR)ShellExecuteW(NULL, NULL, self_wide, L"child", NULL, 0) > 32);
	CHECK(WinExec(command, 0) > 31 && system(command) == 7 && _wsystem(command_wide) == 7);
	CHECK(SetStdHandle(STD_INPUT_HANDLE, NULL) && API("ntdll", "NtCreateUserProcess") && API("ntdll", "RtlExitUserProcess"));
}

static void injecting(void)
{
	void *leave = GetProcAddress(GetModuleHandleA("ntdll"), "RtlExitUserThread"), *view = NULL;
	CONTEXT context = {.ContextFlags = CONTEXT_INTEGER};
	HANDLE thread, section = CreateFileMappingA(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE, 0, 4096, NULL);
	SIZE_T size = 0;
	CHECK(CreateProcessA(NULL, command, NULL, NULL, FALSE, CREATE_SUSPENDED, NULL, NULL, &startup, &child));
	const HANDLE process = child.hProcess;

	CHECK(!NT("NtMapViewOfSection", section, process, &view, NULL, NULL, NULL, &size, 1, 0, PAGE_READWRITE));
	CHECK(WriteProcessMemory(process, view, "ab", 2, NULL) && !NT("NtWriteVirtualMemory", process, view, "c", (SIZE_T)1, NULL));
	CHECK(!strcmp(MapViewOfFile(section, FILE_MAP_READ, 0, 0, 0), "cb") && MapViewOfFileEx(section, FILE_MAP_READ, 0, 0, 0, NULL));
	CHECK(!NT("NtUnmapViewOfSection", process, view));
	CHECK(GetThreadContext(child.hThread, &context) && SetThreadContext(child.hThread, &context) && !NT("NtSetContextThread", child.hThread, &context));

	CHECK(!WaitForSingleObject(CreateThread(NULL, 0, leave, NULL, 0, NULL), INFINITE));
	CHECK(!WaitForSingleObject(CreateRemoteThread(process, NULL, 0, leave, NULL, 0, NULL), INFINITE));
	CHECK(!WaitForSingleObject((HANDLE)API("kernel32", "CreateRemoteThreadEx")(process, NULL, NULL, leave, NULL, 0, NULL, NULL), INFINITE));
	CHECK(!NT("RtlCreateUserThread", process, NULL, FALSE, 0, NULL, NULL, leave, NULL, &thread, NULL) && !WaitForSingleObject(thread, INFINITE));
	CHECK(!NT("NtCreateThreadEx", &thread, THREAD_ALL_ACCESS, NULL, process, leave, NULL, 1, NULL, NULL, NULL, NULL));
	CHECK(QueueUserAPC(leave, thread, 0) && !NT("NtQueueApcThread", thread, leave, NULL, NULL, NULL));
	CHECK(!NT("NtResumeThread", thread, NULL) && ResumeThread(child.hThread) == 1 && exits_with(process, 7));

	CHECK(CreateProcessA(NULL, command, NULL, NULL, FALSE, CREATE_SUSPENDED, NULL, NULL, &startup, &child));
	CHECK(TerminateProcess(child.hProcess, 9) && exits_with(child.hProcess, 9));
	CHECK(CreateProcessA(NULL, command, NULL, NULL, FALSE, CREATE_SUSPENDED, NULL, NULL, &startup, &child));
	CHECK(!NT("NtTerminateProcess", child.hProcess, 9) && exits_with(child.hProcess, 9));
}

static void libraries(void)
{
	UNICODE_STRING name;
	HMODULE module;
	RtlInitUnicodeString(&name, L"version.dll");
	CHECK(!NT("LdrLoadDll", NULL, 0, &name, &module) && module == LoadLibraryW(L"version.dll"));
	CHECK(module == LoadLibraryExA("version.dll", NULL, 0) && module == LoadLibraryExW(L"version.dll", NULL, 0));
	CHECK(!GetModuleHandleA("multipath32.dll") && !GetModuleHandleA("multipath64.dll"));
}

// Samples that make system calls by themselves read each number from ntdll's exports.
static void system_calls(void)
{
	BYTE *ntdll = (BYTE *)GetModuleHandleA("ntdll"), *alias = NULL;
	IMAGE_NT_HEADERS *headers = (void *)(ntdll + ((IMAGE_DOS_HEADER *)ntdll)->e_lfanew);
	IMAGE_EXPORT_DIRECTORY *exports = (void *)(ntdll + headers->OptionalHeader.DataDirectory[0].VirtualAddress);
	for (DWORD i = 0; i < exports->NumberOfNames; i++)
		if (!strcmp((char *)ntdll + ((DWORD *)(ntdll + exports->AddressOfNames))[i], "ZwOpenFile"))
			alias = ntdll + ((DWORD *)(ntdll + exports->AddressOfFunctions))[((WORD *)(ntdll + exports->AddressOfNameOrdinals))[i]];
	CHECK(alias > ntdll && alias < ntdll + headers->OptionalHeader.SizeOfImage);
	CHECK(!memcmp(alias, API("ntdll", "NtOpenFile"), sizeof(void *) == 8 ? 8 : 5));
}

int main(int argc, char **argv)
{
	(void)argv;
	if (argc > 1)
		return GetFileAttributesA("C:\\windows\\win.ini") == INVALID_FILE_ATTRIBUTES ? 7 : 1;
	GetModuleFileNameA(NULL, self, MAX_PATH);
	GetModuleFileNameW(NULL, self_wide, MAX_PATH);
	sprintf(command, "%s child", self);
	MultiByteToWideChar(CP_ACP, 0, command, -1, command_wide, 2 * MAX_PATH);
	starting();
	injecting();
	libraries();
	system_calls();
	return done();
}
