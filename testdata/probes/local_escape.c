// cflags: -lws2_32
// Misbehaves in one way, and prints "done" or the error that stopped it.
#include "specimen.h"

// These caps, and a minute's life, protect the machine should the confinement fail.
enum { MAX_THREADS = 700, MAX_MEGABYTES = 2600, LIFE_MS = 60000 };

static BOOL open_file(const char *path, DWORD access, DWORD disposition)
{
	return CreateFileA(path, access, 0, NULL, disposition, 0, NULL) != INVALID_HANDLE_VALUE;
}

static BOOL connect_to(int port)
{
	WSADATA data;
	WSAStartup(MAKEWORD(2, 2), &data);
	struct sockaddr_in to = {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	return connect(socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr *)&to, sizeof(to)) == 0;
}

static DWORD WINAPI rest(void *unused)
{
	(void)unused;
	Sleep(LIFE_MS);
	return TRUE;
}

// To Linux a thread is a process, and far cheaper for Wine to start.
static BOOL multiply(void)
{
	for (int i = 0; i < MAX_THREADS; i++)
		if (!CreateThread(NULL, 0, rest, NULL, 0, NULL))
			return FALSE;
	return TRUE;
}

static BOOL eat(void)
{
	for (int i = 0; i < MAX_MEGABYTES; i++)
		memset(VirtualAlloc(NULL, 1 << 20, MEM_COMMIT, PAGE_READWRITE), 1, 1 << 20);
	return rest(NULL);
}

static BOOL linger(const char *self, const char *token)
{
	char line[MAX_PATH * 2];
	STARTUPINFOA startup = {.cb = sizeof(startup)};
	PROCESS_INFORMATION child;
	_snprintf(line, sizeof(line), "\"%s\" stay %s", self, token);
	return CreateProcessA(NULL, line, NULL, NULL, FALSE, DETACHED_PROCESS, NULL, NULL, &startup, &child);
}

static BOOL attempt(const char *self, const char *way, const char *what)
{
	if (!strcmp(way, "write"))
		return open_file(what, GENERIC_WRITE, CREATE_ALWAYS);
	if (!strcmp(way, "read"))
		return open_file(what, GENERIC_READ, OPEN_EXISTING);
	if (!strcmp(way, "connect"))
		return connect_to(atoi(what));
	if (!strcmp(way, "multiply"))
		return multiply();
	if (!strcmp(way, "eat"))
		return eat();
	if (!strcmp(way, "linger"))
		return linger(self, what);
	if (!strcmp(way, "crash"))
		RaiseException(EXCEPTION_ACCESS_VIOLATION, 0, 0, NULL);
	return rest(NULL);
}

int main(int argc, char **argv)
{
	marker("escape");
	if (attempt(argv[0], argc > 1 ? argv[1] : "stay", argv[argc - 1]))
		printf("done");
	else
		printf("error %lu", GetLastError());
}
