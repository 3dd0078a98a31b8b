// cflags: -lws2_32 -lnetapi32 -lmpr
#include "probe.h"

#include <lm.h>
#include <shlobj.h>
#include <winnetwk.h>

static char text[100];
static WCHAR wide[100];
static DWORD size;

// These check that a call, given a size of 100, succeeds and writes that.
#define SAYS(call, wanted) (size = 100, CHECK((call) && !strcmp(text, wanted)))
#define SAYS_WIDE(call, wanted) (size = 100, CHECK((call) && !wcscmp(wide, wanted)))

static void names(void)
{
	WCHAR *domain;
	NETSETUP_JOIN_STATUS state;
	WKSTA_INFO_100 *station;
	WSAStartup(0x202, &(WSADATA){0});
	SAYS(GetUserNameA(text, &size) && size == 4, "ann");
	SAYS_WIDE(GetUserNameW(wide, &size), L"ann");
	SAYS((BOOLEAN)API("secur32", "GetUserNameExA")(2, text, &size), "CORP\\ann");
	SAYS_WIDE((BOOLEAN)API("secur32", "GetUserNameExW")(2, wide, &size), L"CORP\\ann");
	SAYS(!WNetGetUserA(NULL, text, &size), "ann");
	SAYS_WIDE(!WNetGetUserW(NULL, wide, &size), L"ann");
	SAYS(GetComputerNameA(text, &size) && size == 4, "DESK");
	SAYS_WIDE(GetComputerNameW(wide, &size), L"DESK");
	SAYS(GetComputerNameExA(ComputerNameDnsFullyQualified, text, &size), "DESK.CORP");
	SAYS_WIDE(GetComputerNameExW(ComputerNameDnsDomain, wide, &size), L"CORP");
	SAYS(!gethostname(text, size), "DESK");
	SAYS_WIDE(!(int)API("ws2_32", "GetHostNameW")(wide, size), L"DESK");
	SAYS(GetEnvironmentVariableA("USERDOMAIN", text, size), "CORP");
	size = 3, FAILS(!GetUserNameA(text, &size) && size == 4, ERROR_INSUFFICIENT_BUFFER);
	size = 4, FAILS(!GetComputerNameA(text, &size) && size == 5, ERROR_BUFFER_OVERFLOW);
	size = 0, FAILS(!GetComputerNameExA(ComputerNameDnsDomain, NULL, &size) && size == 5, ERROR_MORE_DATA);
	FAILS(gethostname(text, 4), WSAEFAULT);
	CHECK(!NetGetJoinInformation(NULL, &domain, &state) && state == NetSetupDomainName && !wcscmp(domain, L"CORP") && !NetApiBufferFree(domain));
	CHECK(!NetWkstaGetInfo(NULL, 100, (BYTE **)&station) && !wcscmp((WCHAR *)station->wki100_langroup, L"CORP") && !NetApiBufferFree(station));
}

static void locale(void)
{
	DWORD id = 0, count;
	HKL layouts[4];
	CHECK((WORD)API("kernel32", "GetUserDefaultLangID")() == 0x419);
	CHECK((WORD)API("kernel32", "GetSystemDefaultLangID")() == 0x419);
	CHECK((WORD)API("kernel32", "GetUserDefaultLCID")() == 0x419);
	CHECK((WORD)API("kernel32", "GetSystemDefaultLCID")() == 0x419);
	CHECK((WORD)API("kernel32", "GetUserDefaultUILanguage")() == 0x419);
	CHECK((WORD)API("kernel32", "GetSystemDefaultUILanguage")() == 0x419);
	CHECK((WORD)API("kernel32", "GetThreadUILanguage")() == 0x419);
	CHECK((WORD)API("kernel32", "GetThreadLocale")() == 0x419);
	API("ntdll", "NtQueryDefaultLocale")(TRUE, &id), CHECK(id == 0x419);
	API("ntdll", "NtQueryDefaultUILanguage")(&id), CHECK(id == 0x419);
	API("ntdll", "NtQueryInstallUILanguage")(&id), CHECK(id == 0x419);
	SAYS_WIDE(GetUserDefaultLocaleName(wide, size) == 6, L"ru-RU");
	FAILS(!GetSystemDefaultLocaleName(wide, 3), ERROR_INSUFFICIENT_BUFFER);
	SAYS_WIDE(GetUserPreferredUILanguages(MUI_LANGUAGE_NAME, &count, wide, &size) && count == 1 && size == 7, L"ru-RU");
	SAYS_WIDE(GetSystemPreferredUILanguages(MUI_LANGUAGE_ID, &count, wide, &size), L"0419");
	size = 2, FAILS(!GetThreadPreferredUILanguages(0, &count, wide, &size), ERROR_INSUFFICIENT_BUFFER);
	SAYS(GetLocaleInfoA(LOCALE_USER_DEFAULT, LOCALE_SISO639LANGNAME, text, size), "ru");
	SAYS_WIDE(GetLocaleInfoW(0x40c, LOCALE_SISO639LANGNAME, wide, size), L"fr");
	SAYS_WIDE(GetLocaleInfoW(LOCALE_SYSTEM_DEFAULT, LOCALE_SISO639LANGNAME, wide, size), L"ru");
	SAYS_WIDE(GetLocaleInfoEx(NULL, LOCALE_SISO3166CTRYNAME, wide, size), L"RU");
	CHECK(GetUserGeoID(GEOCLASS_NATION) == 203 && GetACP() == 1251 && GetOEMCP() == 866);
	CHECK(GetKeyboardLayout(0) == (HKL)0x040c040c && GetKeyboardLayoutList(4, layouts) == 1 && *layouts == (HKL)0x040c040c);
	SAYS(GetKeyboardLayoutNameA(text), "0000040C");
	SAYS_WIDE(GetKeyboardLayoutNameW(wide), L"0000040C");
}

static void version(void)
{
	OSVERSIONINFOEXA a = {.dwOSVersionInfoSize = sizeof(a)};
	OSVERSIONINFOEXW w = {.dwOSVersionInfoSize = sizeof(w)};
	const DWORD fields = VER_MAJORVERSION | VER_MINORVERSION;
	const ULONGLONG at_least = VerSetConditionMask(VerSetConditionMask(0, VER_MAJORVERSION, VER_GREATER_EQUAL), VER_MINORVERSION, VER_GREATER_EQUAL);
	CHECK(GetVersion() == (2600 << 16 | 0x105));
	CHECK(GetVersionExA((void *)&a) && a.wServicePackMajor == 3 && !strcmp(a.szCSDVersion, "Service Pack 3"));
	CHECK(GetVersionExW((void *)&w) && w.dwBuildNumber == 2600 && !NT("RtlGetVersion", &w) && w.dwMajorVersion == 5);
	API("ntdll", "RtlGetNtVersionNumbers")(&size, NULL, NULL), CHECK(size == 5);
	CHECK(VerifyVersionInfoA(&a, fields, at_least) && !NT("RtlVerifyVersionInfo", &w, fields, at_least));
	w.dwMajorVersion = 6, w.dwMinorVersion = 0;
	FAILS(!VerifyVersionInfoW(&w, fields, at_least), ERROR_OLD_WIN_VERSION);
	w.dwOSVersionInfoSize = 0xcccccccc, w.wServicePackMajor = 77;
	CHECK(!NT("RtlGetVersion", &w) && w.dwMajorVersion == 5 && w.wServicePackMajor == 77);
}

static void privilege(void)
{
	HANDLE token;
	BOOL told = TRUE;
	INT_PTR port = 0;
	size = sizeof(text), CreateWellKnownSid(WinBuiltinAdministratorsSid, NULL, text, &size);
	CHECK(!IsUserAnAdmin() && CheckTokenMembership(NULL, text, &told) && !told);
	OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token);
	CHECK(GetTokenInformation(token, TokenElevation, &told, sizeof(told), &size) && !told);
	CHECK(!NT("NtQueryInformationToken", token, TokenElevationType, &told, 4, &size) && told == TokenElevationTypeLimited);
	CHECK(IsDebuggerPresent() && CheckRemoteDebuggerPresent(GetCurrentProcess(), &told) && told);
	CHECK(!NT("NtQueryInformationProcess", GetCurrentProcess(), 7, &port, (ULONG)sizeof(port), NULL) && port);
}

int main(void)
{
	names();
	locale();
	version();
	privilege();
	return done();
}
