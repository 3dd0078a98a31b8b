// cflags: -lwininet
// Goes on only if a web server answers 200.
#include "specimen.h"
#include <wininet.h>

int main(void)
{
	DWORD status = 0, size = sizeof status;
	HINTERNET page = InternetOpenUrlA(InternetOpenA("agent", INTERNET_OPEN_TYPE_DIRECT, NULL, NULL, 0), "http://check.invalid/online", NULL, 0, 0, 0);
	if (page && HttpQueryInfoA(page, HTTP_QUERY_STATUS_CODE | HTTP_QUERY_FLAG_NUMBER, &status, &size, NULL) && status == HTTP_STATUS_OK)
		marker("web_status");
}
