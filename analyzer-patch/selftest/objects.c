/* Files, the registry, and other things that have names. */
#include "question.h"

#define FOLDER "C:\\ProgramData"
#define KEY "Software\\Microsoft"

QUESTION(file, "file")
{
    say_whether(answer, GetFileAttributesA(FOLDER "\\" NAME ".file") != INVALID_FILE_ATTRIBUTES);
}

QUESTION(contents, "contents")
{
    DWORD size;
    HANDLE file = CreateFileA(FOLDER "\\" NAME ".contents", GENERIC_READ, FILE_SHARE_READ, NULL, OPEN_EXISTING, 0, NULL);
    if (file == INVALID_HANDLE_VALUE)
        return;
    ReadFile(file, answer, ANSWER_SIZE - 1, &size, NULL);
    CloseHandle(file);
}

QUESTION(folder, "folder")
{
    WIN32_FIND_DATAA entry;
    bool seen = false;
    HANDLE search = FindFirstFileA(FOLDER "\\*", &entry);
    for (bool more = search != INVALID_HANDLE_VALUE; more; more = FindNextFileA(search, &entry))
        seen |= !_stricmp(entry.cFileName, NAME ".item");
    FindClose(search);
    say_whether(answer, seen);
}

QUESTION(call, "call")
{
    HANDLE file = CreateFileA(FOLDER "\\" NAME ".call", GENERIC_WRITE, 0, NULL, CREATE_ALWAYS, FILE_FLAG_DELETE_ON_CLOSE, NULL);
    DWORD size;
    say_whether(answer, !WriteFile(file, NAME, sizeof NAME, &size, NULL));
    CloseHandle(file);
}

static HKEY open_key(const char *path)
{
    HKEY key;
    return RegOpenKeyExA(HKEY_CURRENT_USER, path, 0, KEY_READ, &key) == ERROR_SUCCESS ? key : NULL;
}

QUESTION(key, "key")
{
    say_whether(answer, RegCloseKey(open_key("Software\\" NAME)) == ERROR_SUCCESS);
}

QUESTION(value, "value")
{
    DWORD size = ANSWER_SIZE - 1;
    HKEY key = open_key(KEY);
    RegQueryValueExA(key, NAME ".value", NULL, NULL, (BYTE *)answer, &size);
    RegCloseKey(key);
}

static bool key_lists_item(bool values)
{
    HKEY key = open_key(KEY);
    bool seen = false;
    LSTATUS status = ERROR_SUCCESS;
    for (DWORD i = 0; status == ERROR_SUCCESS; i++) {
        char name[MAX_PATH] = "";
        DWORD size = sizeof name;
        status = values ? RegEnumValueA(key, i, name, &size, NULL, NULL, NULL, NULL)
                        : RegEnumKeyExA(key, i, name, &size, NULL, NULL, NULL, NULL);
        seen |= !_stricmp(name, NAME ".item");
    }
    RegCloseKey(key);
    return seen;
}

QUESTION(subkeys, "subkeys")
{
    say_whether(answer, key_lists_item(false));
}

QUESTION(values, "values")
{
    say_whether(answer, key_lists_item(true));
}

QUESTION(mutex, "mutex")
{
    say_whether(answer, CloseHandle(OpenMutexA(SYNCHRONIZE, FALSE, NAME ".mutex")));
}

QUESTION(event, "event")
{
    say_whether(answer, CloseHandle(OpenEventA(SYNCHRONIZE, FALSE, NAME ".event")));
}
