// cflags: -lws2_32
#include "probe.h"

static HANDLE create(const char *path) { return CreateFileA(path, GENERIC_READ | GENERIC_WRITE, 0, NULL, CREATE_ALWAYS, 0, NULL); }

// Writes 100 zeros and tells how many the call said it wrote, and how many the file holds.
static void write_zeros(const char *path, DWORD *written, DWORD *size, BYTE *contents)
{
	static const BYTE zeros[100];
	HANDLE file = create(path);
	CHECK(WriteFile(file, zeros, sizeof zeros, written, NULL));
	*size = GetFileSize(file, NULL);
	if (*size)
		memcpy(contents, MapViewOfFile(CreateFileMappingA(file, NULL, PAGE_READONLY, 0, 0, NULL), FILE_MAP_READ, 0, 0, 0), *size);
}

static void files(void)
{
	DWORD written, size, changed = 0;
	BYTE contents[100];
	CHECK(create("C:\\error") == INVALID_HANDLE_VALUE && GetFileAttributesA("C:\\error") == INVALID_FILE_ATTRIBUTES);
	FAILS(!DeleteFileA("C:\\windows\\win.ini"), ERROR_ACCESS_DENIED);

	write_zeros("C:\\silence", &written, &size, contents);
	CHECK(written == 100 && size == 0);
	write_zeros("C:\\length", &written, &size, contents);
	CHECK(written == size && size > 0 && size < 100);
	write_zeros("C:\\bytes", &written, &size, contents);
	for (DWORD i = 0; i < size; i++)
		changed += contents[i] != 0;
	CHECK(size == 100 && changed >= 1 && changed <= 2);
	write_zeros("C:\\delay", &written, &size, contents);
	CHECK(size == 100);

	HANDLE file = create("C:\\offset");
	SetFilePointer(file, 10, NULL, FILE_BEGIN);
	CHECK(WriteFile(file, "x", 1, &written, NULL) && GetFileSize(file, NULL) > 11 && GetFileSize(file, NULL) <= 75);
	create("C:\\priority");
	CHECK(GetThreadPriority(GetCurrentThread()) == THREAD_PRIORITY_LOWEST);
}

// The policy's honeypot is the only address that listens.
static BOOL is_diverted(USHORT port)
{
	struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = inet_addr("127.0.0.2")};
	SOCKET server = socket(AF_INET, SOCK_STREAM, 0);
	CHECK(!bind(server, (void *)&address, sizeof address) && !listen(server, 1));
	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	return !connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&address, sizeof address);
}

static void network(void)
{
	WSADATA data;
	struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(8001), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	CHECK(!WSAStartup(0x202, &data));
	SOCKET server = socket(AF_INET, SOCK_STREAM, 0);
	CHECK(!bind(server, (void *)&address, sizeof address) && !listen(server, 100));
	address.sin_port = htons(8002);
	address.sin_addr.s_addr = INADDR_ANY;
	server = socket(AF_INET, SOCK_STREAM, 0);
	CHECK(!bind(server, (void *)&address, sizeof address) && !listen(server, 100));
	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	server = socket(AF_INET, SOCK_STREAM, 0);
	CHECK(connect(server, (void *)&address, sizeof address) == SOCKET_ERROR);
	CHECK(WSAGetLastError() == WSAETIMEDOUT || WSAGetLastError() == WSAECONNREFUSED);
	FAILS(!gethostbyname("localhost"), WSAHOST_NOT_FOUND);
	CHECK(is_diverted(8003) && is_diverted(8004) && !is_diverted(8005));

	address.sin_port = htons(8006);
	FAILS(bind(server, (void *)&address, sizeof address), WSAENETDOWN);
}

int main(void)
{
	STARTUPINFOA startup = {.cb = sizeof startup};
	PROCESS_INFORMATION child;
	char command[] = "hostname.exe";
	files();
	network();
	FAILS(!CreateProcessA(NULL, command, NULL, NULL, FALSE, 0, NULL, NULL, &startup, &child), ERROR_ACCESS_DENIED);
	return done();
}
