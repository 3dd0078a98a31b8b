/* How the program was started. */
#include "question.h"

/* Returns the file's name, and leaves its folder in path. */
static const char *split_own_path(char path[MAX_PATH])
{
    GetModuleFileNameA(NULL, path, MAX_PATH);
    char *name = strrchr(path, '\\');
    *name = 0;
    return name + 1;
}

QUESTION(file_name, "file-name")
{
    char path[MAX_PATH];
    say_text(answer, split_own_path(path));
}

QUESTION(start_folder, "start-folder")
{
    char path[MAX_PATH];
    split_own_path(path);
    say_text(answer, path);
}

QUESTION(arguments, "arguments")
{
    say_text(answer, __argc > 1 ? __argv[1] : "");
}
