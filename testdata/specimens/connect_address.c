// cflags: -lws2_32
// Goes on only if a server that it knows by its address takes a greeting.
#include "specimen.h"

int main(void)
{
	WSADATA data;
	WSAStartup(MAKEWORD(2, 2), &data);
	struct sockaddr_in server = {.sin_family = AF_INET, .sin_port = htons(4444), .sin_addr.s_addr = inet_addr("203.0.113.7")};
	SOCKET peer = socket(AF_INET, SOCK_STREAM, 0);
	if (!connect(peer, (struct sockaddr *)&server, sizeof server) && send(peer, "hello", 5, 0) == 5)
		marker("connect_address");
}
