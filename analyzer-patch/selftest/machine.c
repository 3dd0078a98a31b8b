/* Who and what the machine is. */
#include "question.h"

#include <tlhelp32.h>

QUESTION(user, "user")
{
    DWORD size = ANSWER_SIZE;
    GetUserNameA(answer, &size);
}

QUESTION(computer, "computer")
{
    DWORD size = ANSWER_SIZE;
    GetComputerNameA(answer, &size);
}

QUESTION(variable, "variable")
{
    GetEnvironmentVariableA(NAME, answer, ANSWER_SIZE);
}

QUESTION(keyboard, "keyboard")
{
    say_number(answer, LOWORD(GetKeyboardLayout(0)));
}

QUESTION(processes, "processes")
{
    PROCESSENTRY32 entry = {.dwSize = sizeof entry};
    bool seen = false;
    HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
    for (bool more = Process32First(snapshot, &entry); more; more = Process32Next(snapshot, &entry))
        seen |= !_stricmp(entry.szExeFile, NAME ".exe");
    CloseHandle(snapshot);
    say_whether(answer, seen);
}

QUESTION(cpus, "cpus")
{
    SYSTEM_INFO system;
    GetSystemInfo(&system);
    say_number(answer, system.dwNumberOfProcessors);
}

QUESTION(memory, "memory")
{
    MEMORYSTATUSEX memory = {.dwLength = sizeof memory};
    GlobalMemoryStatusEx(&memory);
    /* To the nearest GB, since Windows leaves out what the hardware reserves. */
    say_number(answer, ((memory.ullTotalPhys >> 20) + 512) / 1024 * 1024);
}
