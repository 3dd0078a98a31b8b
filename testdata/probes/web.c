// cflags: -lws2_32 -lwininet -lurlmon
// Every host here has a rule, so no packet is sent.
#include "probe.h"
#include <urlmon.h>
#include <wininet.h>

#define WINHTTP(name, ...) API("winhttp", "WinHttp" name)(__VA_ARGS__)

static char text[64];
static WCHAR wide[64];
static DWORD size, number;

static void is_empty_answer(HINTERNET request)
{
	DWORD index = 0;
	INTERNET_BUFFERSA buffers = {.dwStructSize = sizeof buffers, .lpvBuffer = text, .dwBufferLength = 1};
	size = 4, CHECK(HttpQueryInfoA(request, HTTP_QUERY_STATUS_CODE | HTTP_QUERY_FLAG_NUMBER, &number, &size, NULL) && number == 200);
	size = 3, FAILS(!HttpQueryInfoA(request, HTTP_QUERY_STATUS_CODE, text, &size, NULL) && size == 4, ERROR_INSUFFICIENT_BUFFER);
	size = sizeof wide, CHECK(HttpQueryInfoW(request, HTTP_QUERY_CONTENT_LENGTH, wide, &size, &index) && size == 2 && !wcscmp(wide, L"0"));
	FAILS(!HttpQueryInfoW(request, HTTP_QUERY_CONTENT_LENGTH, wide, &size, &index), ERROR_HTTP_HEADER_NOT_FOUND);
	FAILS(!HttpQueryInfoA(request, HTTP_QUERY_LOCATION, text, &size, NULL), ERROR_HTTP_HEADER_NOT_FOUND);
	size = 1, CHECK(InternetQueryDataAvailable(request, &size, 0, 0) && !size);
	size = 1, CHECK(InternetReadFile(request, text, 1, &size) && !size);
	CHECK(InternetReadFileExA(request, &buffers, 0, 0) && !buffers.dwBufferLength && InternetReadFileExW(request, (void *)&buffers, 0, 0));
	CHECK(InternetCloseHandle(request));
	FAILS(!InternetReadFile(request, text, 1, &size), ERROR_INVALID_HANDLE);
}

static HINTERNET request_to(HINTERNET session, const char *host)
{
	return HttpOpenRequestA(InternetConnectA(session, host, 8080, NULL, NULL, INTERNET_SERVICE_HTTP, 0, 0), "POST", "/a", NULL, NULL, NULL, 0, 0);
}

static void wininet(void)
{
	HINTERNET session = InternetOpenA("probe", INTERNET_OPEN_TYPE_DIRECT, NULL, NULL, 0), request;
	is_empty_answer(InternetOpenUrlA(session, "http://forged.test", NULL, 0, 0, 0));
	is_empty_answer(InternetOpenUrlW(session, L"HTTPS://user:secret@Forged.test:8443/a@b:c", NULL, 0, 0, 0));
	CHECK(HttpSendRequestA(request = request_to(session, "forged.test"), NULL, 0, NULL, 0));
	is_empty_answer(request);
	CHECK(HttpSendRequestExW(request = request_to(session, "198.51.100.1"), NULL, NULL, 0, 0));
	CHECK(InternetWriteFile(request, "body", 4, &size) && size == 4 && HttpEndRequestA(request, NULL, 0, 0) && HttpEndRequestW(request, NULL, 0, 0));
	is_empty_answer(request);

	FAILS(!InternetOpenUrlA(session, "http://missing.test/", NULL, 0, 0, 0), ERROR_INTERNET_NAME_NOT_RESOLVED);
	FAILS(!HttpSendRequestW(request_to(session, "198.51.100.2"), NULL, 0, NULL, 0), ERROR_INTERNET_CANNOT_CONNECT);
}

static void winhttp(void)
{
	INT_PTR session = WINHTTP("Open", L"probe", 1, NULL, NULL, 0);
	INT_PTR request = WINHTTP("OpenRequest", WINHTTP("Connect", session, L"forged.test", 0, 0), L"POST", L"/", NULL, NULL, NULL, 0);
	CHECK((BOOL)WINHTTP("SendRequest", request, NULL, 0, NULL, 0, 4, NULL) && (BOOL)WINHTTP("WriteData", request, "body", 4, &size) && size == 4);
	CHECK((BOOL)WINHTTP("ReceiveResponse", request, NULL));
	size = sizeof wide, CHECK((BOOL)WINHTTP("QueryHeaders", request, HTTP_QUERY_STATUS_CODE, NULL, wide, &size, NULL) && size == 6 && !wcscmp(wide, L"200"));
	CHECK((BOOL)WINHTTP("QueryDataAvailable", request, &size) && !size);
	size = 1, CHECK((BOOL)WINHTTP("ReadData", request, text, 1, &size) && !size && (BOOL)WINHTTP("CloseHandle", request));

	request = WINHTTP("OpenRequest", WINHTTP("Connect", session, L"missing.test", 0, 0), L"GET", L"/", NULL, NULL, NULL, 0);
	FAILS(!(BOOL)WINHTTP("SendRequest", request, NULL, 0, NULL, 0, 0, NULL), ERROR_INTERNET_NAME_NOT_RESOLVED);
}

static void downloads(void)
{
	CHECK(URLDownloadToFileA(NULL, "http://forged.test/a", "C:\\a.exe", 0, NULL) == S_OK && DeleteFileA("C:\\a.exe"));
	CHECK(URLDownloadToFileW(NULL, L"http://forged.test/w", L"w.exe", 0, NULL) == S_OK && DeleteFileA("w.exe"));
	CHECK(FAILED(URLDownloadToFileA(NULL, "http://forged.test/a", "C:\\no folder\\a.exe", 0, NULL)));
	CHECK(URLDownloadToFileA(NULL, "http://missing.test/a", "C:\\a.exe", 0, NULL) == INET_E_DOWNLOAD_FAILURE && !DeleteFileA("C:\\a.exe"));
}

static void sockets(void)
{
	struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(443), .sin_addr.s_addr = inet_addr("198.51.100.1")};
	CHECK(!WSAStartup(0x202, &(WSADATA){0}));
	SOCKET peer = socket(AF_INET, SOCK_STREAM, 0);
	CHECK(!connect(peer, (void *)&address, sizeof address) && send(peer, "hello", 5, 0) == 5 && !recv(peer, text, 1, 0));
	address.sin_addr.s_addr = inet_addr("198.51.100.2");
	FAILS(connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&address, sizeof address), WSAETIMEDOUT);
}

int main(void)
{
	wininet();
	winhttp();
	downloads();
	sockets();
	return done();
}
