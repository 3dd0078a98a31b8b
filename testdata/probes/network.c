// cflags: -lws2_32 -lwininet -lurlmon -ldnsapi
// Uses every network API, on its own loopback. Port 1 refuses.
#include "probe.h"
#include <urlmon.h>
#include <windns.h>
#include <wininet.h>
#include <ws2tcpip.h>

static void sockets(void)
{
	WSADATA data;
	char byte = 'x';
	DWORD size, flags = 0;
	WSABUF buffer = {1, &byte};
	struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(8001), .sin_addr.s_addr = inet_addr("127.0.0.1")};
	struct sockaddr *at = (void *)&address;
	CHECK(!WSAStartup(0x202, &data));
	SOCKET server = socket(AF_INET, SOCK_STREAM, 0), first = WSASocketA(AF_INET, SOCK_STREAM, 0, NULL, 0, 0);
	SOCKET second = WSASocketW(AF_INET, SOCK_STREAM, 0, NULL, 0, 0), datagrams = socket(AF_INET, SOCK_DGRAM, 0);
	CHECK(!bind(server, at, sizeof address) && !listen(server, 2));
	CHECK(!connect(first, at, sizeof address) && !WSAConnect(second, at, sizeof address, NULL, NULL, NULL, NULL));
	CHECK(send(first, "a", 1, 0) == 1 && recv(accept(server, NULL, NULL), &byte, 1, 0) == 1 && byte == 'a');
	CHECK(!WSASend(second, &buffer, 1, &size, 0, NULL, NULL) && !WSARecv(WSAAccept(server, NULL, NULL, NULL, 0), &buffer, 1, &size, &flags, NULL, NULL));
	CHECK(!bind(datagrams, at, sizeof address) && sendto(datagrams, "b", 1, 0, at, sizeof address) == 1);
	CHECK(!WSASendTo(datagrams, &buffer, 1, &size, 0, at, sizeof address, NULL, NULL) && recvfrom(datagrams, &byte, 1, 0, NULL, NULL) == 1 && byte == 'b');

	ADDRINFOA *found;
	ADDRINFOW *found_wide;
	DNS_RECORD *records;
	CHECK(gethostbyname("localhost") && !getaddrinfo("localhost", NULL, NULL, &found) && !GetAddrInfoW(L"localhost", NULL, NULL, &found_wide));
	CHECK(DnsQuery_A("refused.test", DNS_TYPE_A, 0, NULL, &records, NULL) == DNS_ERROR_RCODE_NAME_ERROR);
	CHECK(DnsQuery_W(L"refused.test", DNS_TYPE_A, 0, NULL, &records, NULL) == DNS_ERROR_RCODE_NAME_ERROR);
}

static void wininet(void)
{
	char byte;
	DWORD size;
	HINTERNET narrow = InternetOpenA("probe", 0, NULL, NULL, 0), wide = InternetOpenW(L"probe", 0, NULL, NULL, 0);
	FAILS(!InternetOpenUrlA(narrow, "http://127.0.0.1:1/a", NULL, 0, 0, 0), ERROR_INTERNET_CANNOT_CONNECT);
	FAILS(!InternetOpenUrlW(wide, L"http://127.0.0.1:1/w", NULL, 0, 0, 0), ERROR_INTERNET_CANNOT_CONNECT);
	narrow = InternetConnectA(narrow, "127.0.0.1", 1, NULL, NULL, INTERNET_SERVICE_HTTP, 0, 0);
	wide = InternetConnectW(wide, L"127.0.0.1", 1, NULL, NULL, INTERNET_SERVICE_HTTP, 0, 0);
	CHECK(!FtpPutFileA(narrow, "a", "a", 0, 0) && !FtpPutFileW(wide, L"w", L"w", 0, 0));
	narrow = HttpOpenRequestA(narrow, "GET", "/a", NULL, NULL, NULL, 0, 0);
	wide = HttpOpenRequestW(wide, L"GET", L"w", NULL, NULL, NULL, 0, 0);
	CHECK(narrow && !HttpSendRequestA(narrow, NULL, 0, NULL, 0) && !HttpSendRequestExA(narrow, NULL, NULL, 0, 0));
	CHECK(wide && !HttpSendRequestW(wide, NULL, 0, NULL, 0) && !HttpSendRequestExW(wide, NULL, NULL, 0, 0));
	FAILS(!InternetReadFile(NULL, &byte, 1, &size), ERROR_INVALID_HANDLE);
	CHECK(FAILED(URLDownloadToFileA(NULL, "http://127.0.0.1:1/a", "C:\\a", 0, NULL)));
	CHECK(FAILED(URLDownloadToFileW(NULL, L"http://127.0.0.1:1/w", L"C:\\w", 0, NULL)));
	CHECK(URLDownloadToFileA(NULL, "http://127.0.0.1:1/refused", "C:\\a", 0, NULL) == INET_E_DOWNLOAD_FAILURE);
}

static void winhttp(void)
{
	char byte;
	INT_PTR session = API("winhttp", "WinHttpOpen")(L"probe", 1, NULL, NULL, 0);
	INT_PTR server = API("winhttp", "WinHttpConnect")(session, L"127.0.0.1", 1, 0);
	INT_PTR request = API("winhttp", "WinHttpOpenRequest")(server, L"GET", L"/h", NULL, NULL, NULL, 0);
	CHECK(request && !(BOOL)API("winhttp", "WinHttpSendRequest")(request, NULL, 0, NULL, 0, 0, NULL));
	FAILS(!(BOOL)API("winhttp", "WinHttpReadData")(NULL, &byte, 1, NULL), ERROR_INVALID_HANDLE);

	// The policy refuses this URL, which has no port since the connection has none.
	server = API("winhttp", "WinHttpConnect")(session, L"127.0.0.1", 0, 0);
	CHECK(!API("winhttp", "WinHttpOpenRequest")(server, L"GET", L"/refused", NULL, NULL, NULL, INTERNET_FLAG_SECURE));
}

int main(void)
{
	sockets();
	wininet();
	winhttp();
	return done();
}
