// Does what its first argument names, for the supervisor's tests.
#include "../specimen.h"
#include <arpa/inet.h>
#include <dirent.h>
#include <errno.h>
#include <netdb.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>

static void say(const char *what, long result)
{
	printf("%s=%s ", what, result < 0 ? strerrorname_np(errno) : "ok");
}

static void sites(void)
{
	struct stat info;
	say("access", access("/a", F_OK));
	say("access", access("/a", F_OK));
	say("stat", stat("/b", &info));
	say("fopen", fopen("/c", "r") ? 0 : -1);
	say("opendir", opendir("/d") ? 0 : -1);
	say("system", system("exit"));
}

// Calls access from code in allocated memory.
static void loose(void)
{
	static const unsigned char code[] = {0xb8, SYS_access, 0, 0, 0, 0x0f, 0x05, 0xc3};
	void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memcpy(page, code, sizeof(code));
	printf("%ld", ((long (*)(const char *, int))page)("/a", F_OK));
}

static void clocks(void)
{
	struct timespec wall, steady[2], deadline;
	struct timeval day;
	struct sysinfo info;
	sem_t never;
	clock_gettime(CLOCK_MONOTONIC, &steady[0]);
	deadline = steady[0];
	deadline.tv_sec += 1000;
	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL);
	sleep(1000);
	select(0, NULL, NULL, NULL, &(struct timeval){1000, 0});
	clock_gettime(CLOCK_MONOTONIC, &steady[1]);
	clock_gettime(CLOCK_REALTIME, &wall);
	gettimeofday(&day, NULL);
	sysinfo(&info);
	sem_init(&never, 0, 0);
	say("timedwait", sem_timedwait(&never, &wall));
	// In hundreds of seconds, which leaves room for a busy machine.
	printf("%ld %ld %ld %ld %ld", (steady[1].tv_sec - steady[0].tv_sec + 1) / 100, (wall.tv_sec + 1) / 100, (day.tv_sec + 1) / 100,
	       (time(NULL) + 1) / 100, (info.uptime + 1) / 100);
}

static void other_abi(void)
{
	long result = 20; // getpid
	say("io_uring", syscall(SYS_io_uring_setup, 1, (char[128]){0}));
	fflush(stdout);
	__asm__ volatile("int $0x80" : "+a"(result) : : "memory");
}

static void x32(void) { syscall(0x40000000 | SYS_getpid); }

static void hide(void)
{
	say("kill", kill(getppid(), SIGKILL));
	say("dumpable", prctl(PR_SET_DUMPABLE, 0));
	say("access", access("/usr/a", F_OK));
}

static void bad_pointers(void)
{
	void *volatile bad = (void *)1;
	say("open", open(bad, O_RDONLY));
	say("stat", stat("/usr/a", bad));
	say("uname", syscall(SYS_uname, bad));
	say("sleep", nanosleep(bad, NULL));
	say("list", syscall(SYS_getdents64, open("/usr", O_RDONLY), bad, 4096));
	say("readlink", syscall(SYS_readlink, "/usr/a", bad, -1));
	say("connect", connect(-1, bad, 16));
	say("sendmsg", sendmsg(-1, bad, 0));
	say("execve", execve("/usr/b", bad, bad));
}

static void transfers(void)
{
	char sent[256], got[256] = "";
	memset(sent, 'a', sizeof(sent));
	int fd = open("/tmp/data", O_RDWR | O_CREAT, 0644);
	long written = writev(fd, &(struct iovec){sent, sizeof(sent)}, 1);
	lseek(fd, 0, SEEK_SET);
	long taken = read(fd, got, sizeof(got));
	int changed = 0;
	for (long i = 0; i < taken; i++)
		changed += got[i] != 'a';
	printf("%ld %ld %d %d", written, taken, changed, getpriority(PRIO_PROCESS, 0));
}

static void network(void)
{
	struct sockaddr_in at = {AF_INET, htons(7000), {inet_addr("127.0.0.2")}, {0}};
	socklen_t size = sizeof(at);
	struct addrinfo *found;
	int server = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
	say("bind", bind(server, (void *)&at, size));
	say("listen", listen(server, 8));
	say("connect", connect(client, (void *)&at, size));
	say("send", send(client, "hello", 5, MSG_NOSIGNAL));
	getpeername(client, (void *)&at, &size);
	printf("%s", inet_ntoa(at.sin_addr));
	getaddrinfo("name.test", NULL, NULL, &found);
}

static void *count_failures(void *failures)
{
	int fd;
	while ((fd = open("/tmp/data", O_RDWR | O_CREAT, 0644)) < 0 || ftruncate(fd, 0) < 0)
		; // A silenced open gives /dev/null.
	for (int i = 0; i < 2000; i++)
		*(int *)failures += pwrite(fd, "ab", 2, 0) != 2;
	return NULL;
}

// Counts the short writes of two threads in each of two processes.
static void rates(void)
{
	int *failures = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pthread_t thread;
	int child = fork() == 0;
	pthread_create(&thread, NULL, count_failures, &failures[2 * child]);
	count_failures(&failures[2 * child + 1]);
	pthread_join(thread, NULL);
	if (child)
		_exit(0);
	wait(NULL);
	printf("%d %d %d %d", failures[0], failures[1], failures[2], failures[3]);
}

static void *ask_alone(void *first)
{
	pthread_join((pthread_t)first, NULL);
	usleep(200000); // The kernel wakes this thread before it lets go of the other's memory.
	say("access", access("/a", F_OK));
	say("access", access("/b", F_OK));
	exit(0);
}

static void orphan(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, ask_alone, (void *)pthread_self());
	pthread_exit(NULL);
}

static void crash(void) { raise(SIGSEGV); }

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} probes[] = {
		{"sites", sites}, {"loose", loose}, {"clocks", clocks}, {"other-abi", other_abi}, {"x32", x32}, {"hide", hide},
		{"bad-pointers", bad_pointers}, {"transfers", transfers}, {"network", network}, {"rates", rates}, {"crash", crash},
		{"orphan", orphan},
	};
	for (size_t i = 0; argc > 1 && i < sizeof(probes) / sizeof(*probes); i++)
		if (strcmp(argv[1], probes[i].name) == 0)
			probes[i].run();
	return 0;
}
