/* Timers. No call of the sample's marks the moment at which one fires, so the
 * clock is credited when it is next read. */
#include "delays.h"

#define TIMER_GRACE (100 * MILLISECOND)
#define TICK (16 * MILLISECOND) /* by which real_uptime may lag */

enum { FREE, BUSY, SET, MULTIMEDIA_PERIODIC = 1 };

typedef struct {
    volatile LONG state;
    UINT_PTR id;
    int64_t set_at, rounds;
    Delay delay;
} Timer;

static Timer timers[32];
static volatile bool any_set;

static bool claim(Timer *timer, LONG state) { return InterlockedCompareExchange(&timer->state, BUSY, state) == state; }

void timers_settle(void)
{
    for (Timer *timer = timers; any_set && timer < timers + COUNT(timers); timer++) {
        if (timer->state != SET || !claim(timer, SET))
            continue;
        const Delay *delay = &timer->delay;
        const int64_t fired = min((real_uptime() + TICK - timer->set_at) / max(delay->kept, MILLISECOND), timer->rounds);
        if (fired)
            clock_advance(delay->lead + fired * (delay->asked - delay->kept));
        timer->state = fired == timer->rounds ? FREE : SET;
    }
}

static void forget(UINT_PTR id)
{
    timers_settle();
    for (Timer *timer = timers; timer < timers + COUNT(timers); timer++)
        if (timer->id == id)
            InterlockedCompareExchange(&timer->state, FREE, SET);
}

/* To set a timer again replaces what it was set to. */
static void remember(UINT_PTR id, Delay delay, int64_t set_at, bool periodic)
{
    forget(id);
    for (Timer *timer = timers; delay.kept < delay.asked && timer < timers + COUNT(timers); timer++) {
        if (!claim(timer, FREE))
            continue;
        *timer = (Timer){BUSY, id, set_at, periodic ? max(WORKER_BUDGET / delay.asked, 1) : 1, delay};
        any_set = true;
        InterlockedExchange(&timer->state, SET);
        return;
    }
}

/* SetWaitableTimer and NtSetTimer. A period is kept as it is. */
uint64_t timer_set_waitable(Call *call)
{
    int64_t due;
    const int64_t now = real_uptime();
    const Delay delay = delay_begin_native(call, 1, TIMER_GRACE, &due);
    const uint64_t result = call_real(call);
    if (call_succeeded(call, result))
        remember(call->args[0], delay, now, false);
    return result;
}

/* CreateTimerQueueTimer. A period is kept as it is. */
uint64_t timer_set_queued(Call *call)
{
    const int64_t now = real_uptime();
    const Delay delay = delay_begin_milliseconds(call, 4, TIMER_GRACE);
    const BOOL succeeded = call_real(call);
    if (succeeded)
        remember(*(UINT_PTR *)arg_pointer(call, 0), delay, now, false);
    return succeeded;
}

/* SetTimer */
uint64_t timer_set_window(Call *call)
{
    const int64_t now = real_uptime();
    const Delay delay = delay_begin_milliseconds(call, 2, TIMER_GRACE);
    const UINT_PTR id = call_real(call);
    if (id)
        remember(call->args[0] ? call->args[1] : id, delay, now, true);
    return id;
}

/* timeSetEvent */
uint64_t timer_set_multimedia(Call *call)
{
    const int64_t now = real_uptime();
    const Delay delay = delay_begin_milliseconds(call, 0, TIMER_GRACE);
    const UINT id = call_real(call);
    if (id)
        remember(id, delay, now, arg_ulong(call, 4) & MULTIMEDIA_PERIODIC);
    return id;
}

/* Any API that stops a timer. */
uint64_t timer_cancel(Call *call)
{
    forget(call->args[call->api->target.index]);
    return call_real(call);
}
