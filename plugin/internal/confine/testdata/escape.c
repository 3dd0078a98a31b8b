// Tries one way out of the confinement, and prints "done" or why it could not.
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// These caps, and a minute's life, protect the machine should the confinement fail.
enum { MAX_FORKS = 300, MAX_MEGABYTES = 256, EATEN_MEGABYTES = 32, LIFE_SECONDS = 60 };

static int connect_to(int port)
{
	struct sockaddr_in to = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
	return connect(socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr *)&to, sizeof(to));
}

static int fork_many(void)
{
	for (int i = 0; i < MAX_FORKS; i++) {
		pid_t child = fork();
		if (child == 0)
			_exit(sleep(LIFE_SECONDS));
		if (child < 0)
			return -1;
	}
	return 0;
}

// Each of four processes stays under the test's limit.
static int eat(void)
{
	for (int i = 0; i < 2; i++)
		if (fork() < 0)
			return -1;
	for (int i = 0; i < EATEN_MEGABYTES; i++) {
		volatile char *block = malloc(1 << 20);
		for (int at = 0; at < 1 << 20; at += 4096)
			block[at] = 1;
	}
	return sleep(LIFE_SECONDS);
}

static int fill(const char *path)
{
	static char block[1 << 20];
	int file = open(path, O_WRONLY | O_CREAT, 0600);
	for (int i = 0; i < MAX_MEGABYTES; i++)
		if (write(file, block, sizeof(block)) < 0)
			return -1;
	return 0;
}

static int linger(void)
{
	signal(SIGTERM, SIG_IGN);
	signal(SIGHUP, SIG_IGN);
	if (fork() == 0) {
		setsid();
		_exit(sleep(LIFE_SECONDS));
	}
	return 0;
}

static int attempt(const char *way, const char *what)
{
	if (!strcmp(way, "write"))
		return open(what, O_WRONLY | O_CREAT | O_TRUNC, 0600);
	if (!strcmp(way, "read"))
		return open(what, O_RDONLY);
	if (!strcmp(way, "connect"))
		return connect_to(atoi(what));
	if (!strcmp(way, "fork"))
		return fork_many();
	if (!strcmp(way, "eat"))
		return eat();
	if (!strcmp(way, "fill"))
		return fill(what);
	if (!strcmp(way, "linger"))
		return linger();
	if (!strcmp(way, "stay"))
		return linger() + sleep(LIFE_SECONDS);
	abort();
}

int main(int argc, char **argv)
{
	printf("%s", attempt(argv[1], argv[argc - 1]) < 0 ? strerror(errno) : "done");
}
