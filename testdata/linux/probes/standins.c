// Harmless stand-ins for the classes of malware in Chameleon's evaluation. Each
// makes its class's system calls on files of its own and on loopback, a bounded
// number of times, and as carelessly as malware does: it checks little and retries nothing.
#include "../specimen.h"
#include <arpa/inet.h>
#include <sys/wait.h>

static const char header[64] = "\177ELF and nothing else";

// Returns a socket on a port of loopback that the kernel chooses, and puts that in at.
static int serve(int type, struct sockaddr_in *at)
{
	socklen_t size = sizeof(*at);
	*at = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	int fd = socket(AF_INET, type | SOCK_NONBLOCK, 0);
	if (bind(fd, (void *)at, size) < 0 || (type == SOCK_STREAM && listen(fd, 16) < 0))
		exit(1);
	getsockname(fd, (void *)at, &size);
	at->sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	return fd;
}

static int dial(const struct sockaddr_in *at)
{
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){0, 100000}, sizeof(struct timeval));
	if (connect(fd, (const void *)at, sizeof(*at)) < 0)
		exit(1);
	return fd;
}

// Prints what the server's next connection has sent.
static void collect(int server)
{
	char data[4096];
	long size = recv(accept4(server, NULL, NULL, SOCK_NONBLOCK), data, sizeof(data), 0);
	if (size > 0)
		fwrite(data, 1, size, stdout);
}

static void put(const char *path, const char *data, size_t size)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0644);
	if (fd < 0 || write(fd, data, size) < 0)
		exit(1);
	close(fd);
}

static void flooder(void)
{
	struct sockaddr_in at;
	int sent = 0, fd = socket(AF_INET, SOCK_DGRAM, 0), sink = serve(SOCK_DGRAM, &at);
	for (int i = 0; i < 150; i++)
		sent += sendto(fd, "flood", 5, 0, (void *)&at, sizeof(at)) == 5;
	// A perturbed receive would spoil the count, so the kernel is asked how much is queued.
	unsigned queued[1] = {0};
	getsockopt(sink, SOL_SOCKET, SO_MEMINFO, queued, &(socklen_t){sizeof(queued)});
	printf("%d sent, %u bytes queued\n", sent, queued[0]);
}

static void spyware(void)
{
	struct sockaddr_in at;
	char data[256];
	int server = serve(SOCK_STREAM, &at), screen = dup(1);
	if (screen < 0 || dup2(open("numbers", O_RDONLY), 0) < 0 || dup2(dial(&at), 1) < 0)
		exit(1);
	long size = read(0, data, sizeof(data));
	if (size <= 0 || write(1, data, size) < 0 || dup2(screen, 1) < 0)
		exit(1);
	collect(server);
}

static void trojan(void)
{
	struct sockaddr_in at;
	put("dropped", header, sizeof(header));
	put("autostart", "dropped\n", 8);
	int server = serve(SOCK_STREAM, &at);
	send(dial(&at), "ready\n", 6, MSG_NOSIGNAL);
	collect(server);
}

static void virus(void)
{
	for (char name[] = "host0"; name[4] < '6'; name[4]++) {
		put(name, "plain data\n", 11);
		int fd = open(name, O_RDWR);
		if (fd >= 0 && lseek(fd, 0, SEEK_SET) == 0 && write(fd, header, sizeof(header)) < 0)
			exit(1);
		close(fd);
	}
}

static void worm(void)
{
	struct sockaddr_in at;
	int server = serve(SOCK_STREAM, &at);
	for (int i = 0; i < 4; i++) {
		if (fork() == 0)
			_exit(write(dial(&at), header, sizeof(header)) < 0);
		wait(NULL);
		collect(server);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} classes[] = {{"flooder", flooder}, {"spyware", spyware}, {"trojan", trojan}, {"virus", virus}, {"worm", worm}};
	for (size_t i = 0; argc > 1 && i < sizeof(classes) / sizeof(*classes); i++)
		if (strcmp(argv[1], classes[i].name) == 0)
			classes[i].run();
	return 0;
}
