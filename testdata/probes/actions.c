// cflags: -lbcrypt
// Calls the actions that no family has, each of which must work as without the hooks.
#include "probe.h"
#include <bcrypt.h>
#include <wincrypt.h>

static DWORD WINAPI idle(void *unused) { return !unused; }

static void memory(void)
{
	HMODULE user = LoadLibraryA("kernel32");
	HRSRC version = FindResourceA(user, MAKEINTRESOURCEA(1), MAKEINTRESOURCEA(16));
	CHECK(version && FindResourceW(user, MAKEINTRESOURCEW(1), MAKEINTRESOURCEW(16)) == version && LoadResource(user, version));
	CHECK(!FindResourceExA(user, "none", "none", 0) && !FindResourceExW(user, L"none", L"none", 0));

	int copy = 0;
	void *pages = NULL;
	SIZE_T size = 1;
	HANDLE self = GetCurrentProcess(), thread = CreateThread(NULL, 0, idle, NULL, CREATE_SUSPENDED, NULL), section;
	CHECK(VirtualAlloc(NULL, 1, MEM_COMMIT, PAGE_READWRITE) && VirtualAllocEx(self, NULL, 1, MEM_COMMIT, PAGE_READWRITE));
	CHECK(API("kernel32", "VirtualAllocExNuma")(self, NULL, size, MEM_COMMIT, PAGE_READWRITE, 0));
	CHECK(!NT("NtAllocateVirtualMemory", self, &pages, NULL, &size, MEM_COMMIT, PAGE_READWRITE));
	CHECK(ReadProcessMemory(self, user, &copy, 2, NULL) && copy == IMAGE_DOS_SIGNATURE && !NT("NtReadVirtualMemory", self, &copy, pages, (SIZE_T)2, NULL));
	CHECK(SuspendThread(thread) == 1 && !NT("NtSuspendThread", thread, NULL));

	CHECK(CreateFileMappingA(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE, 0, 1, "a") && OpenFileMappingW(FILE_MAP_READ, FALSE, L"a"));
	CHECK(CreateFileMappingW(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE, 0, 1, L"w") && OpenFileMappingA(FILE_MAP_READ, FALSE, "w"));
	CHECK(!NT("NtCreateSection", &section, SECTION_ALL_ACCESS, NULL, &(LARGE_INTEGER){.QuadPart = 1}, PAGE_READWRITE, SEC_COMMIT, NULL));
	CHECK(NT("NtOpenSection", &section, SECTION_MAP_READ, NULL) < 0);
}

static void pipes(void)
{
	DWORD waiting = 1;
	HANDLE from, to, pipe = CreateNamedPipeA("\\\\.\\pipe\\a", PIPE_ACCESS_DUPLEX, PIPE_NOWAIT, 1, 0, 0, 0, NULL);
	CHECK(CreatePipe(&from, &to, NULL, 0) && PeekNamedPipe(from, NULL, 0, NULL, &waiting, NULL) && !waiting);
	CHECK(CreateNamedPipeW(L"\\\\.\\pipe\\w", PIPE_ACCESS_DUPLEX, 0, 1, 0, 0, 0, NULL) != INVALID_HANDLE_VALUE);
	FAILS(!ConnectNamedPipe(pipe, NULL), ERROR_PIPE_LISTENING);
}

static void cryptography(void)
{
	HCRYPTPROV provider;
	HCRYPTHASH hash;
	HCRYPTKEY key;
	BYTE data[32] = "secret", digest[32];
	DWORD size = sizeof digest;
	CHECK(CryptAcquireContextW(&provider, NULL, NULL, PROV_RSA_AES, CRYPT_VERIFYCONTEXT) && CryptReleaseContext(provider, 0));
	CHECK(CryptAcquireContextA(&provider, NULL, NULL, PROV_RSA_AES, CRYPT_VERIFYCONTEXT) && CryptGenRandom(provider, 8, digest));
	CHECK(CryptGenKey(provider, CALG_AES_128, 0, &key) && CryptDestroyKey(key) && !CryptImportKey(provider, data, 1, 0, 0, &key));
	CHECK(CryptCreateHash(provider, CALG_SHA_256, 0, 0, &hash) && CryptHashData(hash, data, 6, 0));
	CHECK(CryptDeriveKey(provider, CALG_AES_128, hash, 0, &key) && CryptGetHashParam(hash, HP_HASHVAL, digest, &size, 0) && CryptDestroyHash(hash));
	size = 7;
	CHECK(CryptEncrypt(key, 0, TRUE, 0, data, &size, sizeof data) && CryptDecrypt(key, 0, TRUE, 0, data, &size) && !strcmp((char *)data, "secret"));

	BCRYPT_ALG_HANDLE aes;
	BCRYPT_KEY_HANDLE next_key;
	CHECK(!BCryptOpenAlgorithmProvider(&aes, BCRYPT_AES_ALGORITHM, NULL, 0) && !BCryptGenerateSymmetricKey(aes, &next_key, NULL, 0, digest, 16, 0));
	CHECK(!BCryptEncrypt(next_key, NULL, 16, NULL, NULL, 0, NULL, 0, &size, 0) && size == 16);
	CHECK(!BCryptDecrypt(next_key, NULL, 16, NULL, NULL, 0, NULL, 0, &size, 0) && size == 16);
	CHECK(EncryptFileA("C:\\a") == EncryptFileW(L"C:\\a") && DecryptFileA("C:\\a", 0) == DecryptFileW(L"C:\\a", 0));
}

int main(void)
{
	memory();
	pipes();
	cryptography();
	return done();
}
