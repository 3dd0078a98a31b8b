/* Clocks and delays. A clock runs on from the rule's value, so its answer is cut to whole days. */
#include "question.h"

enum { DAY = 86400, TICKS_PER_SECOND = 10000000 };

static unsigned long long ticks(FILETIME time)
{
    return (unsigned long long)time.dwHighDateTime << 32 | time.dwLowDateTime;
}

QUESTION(uptime, "uptime")
{
    say_number(answer, GetTickCount64() / 1000 / DAY * DAY);
}

QUESTION(date, "date")
{
    const unsigned long long year_1970 = 11644473600;
    FILETIME now;
    GetSystemTimeAsFileTime(&now);
    say_number(answer, (ticks(now) / TICKS_PER_SECOND - year_1970) / DAY * DAY);
}

static volatile bool started, woken;

static DWORD WINAPI sleep_long(void *unused)
{
    (void)unused;
    started = true;
    Sleep(10 * 60 * 1000);
    woken = true;
    return 0;
}

/* Every clock and wait goes along with a skipped delay, so only work done can measure it. */
QUESTION(delay, "delay")
{
    if (!CloseHandle(CreateThread(NULL, 0, sleep_long, NULL, 0, NULL)))
        return;
    while (!started)
        SwitchToThread();
    for (unsigned spins = 0; spins < 1u << 29 && !woken; spins++)
        if (spins % (1 << 20) == 0)
            SwitchToThread();
    say_whether(answer, woken);
}
