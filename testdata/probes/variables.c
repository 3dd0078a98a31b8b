#include "probe.h"
#include <stdlib.h>

static void agree(const char *name, const WCHAR *name_wide, const char *value, const WCHAR *value_wide)
{
	char text[64], pattern[64];
	WCHAR text_wide[64], pattern_wide[64];
	sprintf(pattern, "%%%s%%", name);
	MultiByteToWideChar(CP_ACP, 0, pattern, -1, pattern_wide, 64);
	CHECK(ExpandEnvironmentStringsA(pattern, text, 64) && !strcmp(text, value ? value : pattern));
	CHECK(ExpandEnvironmentStringsW(pattern_wide, text_wide, 64) && !wcscmp(text_wide, value ? value_wide : pattern_wide));
	if (!value) {
		FAILS(!GetEnvironmentVariableA(name, text, 64), ERROR_ENVVAR_NOT_FOUND);
		FAILS(!GetEnvironmentVariableW(name_wide, text_wide, 64), ERROR_ENVVAR_NOT_FOUND);
		CHECK(!getenv(name) && !_wgetenv(name_wide));
		return;
	}
	CHECK(GetEnvironmentVariableA(name, text, 64) == strlen(value) && !strcmp(text, value));
	CHECK(GetEnvironmentVariableW(name_wide, text_wide, 64) == strlen(value) && !wcscmp(text_wide, value_wide));
	CHECK(GetEnvironmentVariableA(name, text, 1) == strlen(value) + 1);
	CHECK(!strcmp(getenv(name), value) && !wcscmp(_wgetenv(name_wide), value_wide));
}

int main(void)
{
	agree("Forged", L"Forged", "a, b = 100% ", L"a, b = 100% ");
	agree("Present", L"Present", "1", L"1");
	agree("OS", L"OS", "Other", L"Other");
	agree("ComSpec", L"ComSpec", NULL, NULL);

	char text[8];
	CHECK(SetEnvironmentVariableA("ComSpec", "mine") && GetEnvironmentVariableA("ComSpec", text, 8) && !strcmp(text, "mine"));
	return done();
}
