#include "probe.h"

static char narrow[MAX_PATH];
static WCHAR wide[MAX_PATH];
static DWORD size;

// Confined, Wine has no device name for its drive, which GetProcessImageFileName needs.
static BOOL has_no_device(void)
{
	return !*wide && GetLastError() == 433; // ERROR_NO_SUCH_DEVICE
}

// BOTH checks that an API's two forms, called with `buffer`, give a path with that ending.
#define BOTH(dll, name, ending, ...) do { \
	void *buffer = narrow; \
	*narrow = *wide = 0, size = MAX_PATH; \
	API(dll, name "A")(__VA_ARGS__); \
	CHECK(strstr(narrow, ending) || has_no_device()); \
	buffer = wide, size = MAX_PATH; \
	API(dll, name "W")(__VA_ARGS__); \
	CHECK(wcsstr(wide, L"" ending) || has_no_device()); \
} while (0)

#define PATH "\\ProgramData\\renamed.exe"
#define CRT(dll, name) ((int (*)())(void *)API(dll, name))

int main(int argc, char **argv)
{
	HANDLE self = GetCurrentProcess();
	BOTH("kernel32", "GetModuleFileName", "C:" PATH, NULL, buffer, MAX_PATH);
	BOTH("kernel32", "QueryFullProcessImageName", "C:" PATH, self, 0, buffer, &size);
	BOTH("psapi", "GetProcessImageFileName", PATH, self, buffer, MAX_PATH);
	BOTH("kernel32", "K32GetProcessImageFileName", PATH, self, buffer, MAX_PATH);
	BOTH("psapi", "GetModuleFileNameEx", "C:" PATH, self, NULL, buffer, MAX_PATH);
	BOTH("kernel32", "K32GetModuleFileNameEx", "C:" PATH, self, NULL, buffer, MAX_PATH);
	BOTH("psapi", "GetModuleBaseName", "renamed.exe", self, NULL, buffer, MAX_PATH);
	BOTH("kernel32", "K32GetModuleBaseName", "renamed.exe", self, NULL, buffer, MAX_PATH);

	CHECK(strstr(GetCommandLineA(), " -k \"two words\""));
	CHECK(wcsstr(GetCommandLineW(), L" -k \"two words\""));
	CHECK(argc == 3 && strstr(argv[0], PATH) && !strcmp(argv[2], "two words"));
	int mode = 0;
	WCHAR **words, **variables;
	CRT("msvcrt", "__wgetmainargs")(&argc, &words, &variables, 0, &mode);
	CHECK(argc == 3 && !wcscmp(words[1], L"-k"));
	CHECK(CRT("ucrtbase", "_configure_narrow_argv")(1) == 0);
	CHECK(CRT("ucrtbase", "_configure_wide_argv")(1) == 0);
	return done();
}
