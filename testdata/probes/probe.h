// A probe checks, from inside, that what the APIs of a family say under its policy
// (NAME.json, beside NAME.c) agrees, with the documented errors and buffer rules.
#ifndef PROBE_H
#define PROBE_H

#include "../specimens/specimen.h"

static int checks_made;

#define CHECK(condition) check(!!(condition), __LINE__, #condition)

// FAILS checks that a call fails, and with that last error.
#define FAILS(failed, error) (SetLastError(0xdead), check((failed) && GetLastError() == (error), __LINE__, #failed " with " #error))

static inline void check(BOOL holds, int line, const char *text)
{
	DWORD error = GetLastError();
	checks_made++;
	if (!holds)
		printf("line %d: %s (last error %lu)\n", line, text, error);
	fflush(stdout);
	SetLastError(error);
}

// API finds a function that the import libraries may lack. It is called without a prototype.
#define API(dll, name) ((INT_PTR(WINAPI *)())(void *)GetProcAddress(LoadLibraryA(dll), name))

// NT calls a function of ntdll, and gives its status.
#define NT(name, ...) ((LONG)API("ntdll", name)(__VA_ARGS__))

// The last four results of widen stay valid.
static inline WCHAR *widen(const char *text)
{
	static WCHAR ring[4][MAX_PATH];
	static int next;
	WCHAR *copy = ring[next++ % 4];
	MultiByteToWideChar(CP_ACP, 0, text, -1, copy, MAX_PATH);
	return copy;
}

// A probe's main ends in `return done();`.
static inline int done(void)
{
	printf("%d checks made\n", checks_made);
	return 0;
}

#endif
