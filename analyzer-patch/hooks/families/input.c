/* Signs of a person: the cursor, clicks and the time of the last input. */
#include "clock.h"

/* The cursor keeps to a part of the smallest screen that a rule can ask for. */
enum { MARGIN = 20, ROOM_ACROSS = 601, ROOM_DOWN = 431 };

/* A program that watches fewer keys than this has hot keys, and is no keylogger. */
enum { SPYING_KEYS = 8 };

static LONG bounce(uint64_t distance, LONG room)
{
    const LONG place = distance % (2 * room);
    return MARGIN + (place < room ? place : 2 * room - place);
}

/* Straight strokes, since some samples reject a path with sharp turns. */
static void place_cursor(Call *call, POINT *point)
{
    static volatile LONG looks;
    const Rule *rule = number_asked(call, FAMILY_CURSOR, 0);
    if (!rule)
        return;
    const uint64_t distance = rule->number * InterlockedIncrement(&looks);
    *point = (POINT){bounce(ROOM_ACROSS / 3 + distance, ROOM_ACROSS), bounce(ROOM_DOWN / 3 + (distance * 2 + 2) / 3, ROOM_DOWN)};
}

/* GetCursorPos and GetPhysicalCursorPos */
uint64_t input_cursor(Call *call)
{
    const BOOL succeeded = call_real(call);
    if (succeeded)
        place_cursor(call, arg_pointer(call, 0));
    return succeeded;
}

/* GetCursorInfo */
uint64_t input_cursor_info(Call *call)
{
    const BOOL succeeded = call_real(call);
    if (succeeded)
        place_cursor(call, &((CURSORINFO *)arg_pointer(call, 0))->ptScreenPos);
    return succeeded;
}

static void note_watched(Call *call, BYTE key)
{
    static volatile LONG watched[256], count;
    if (!InterlockedExchange(&watched[key], TRUE))
        InterlockedIncrement(&count);
    if (count >= SPYING_KEYS)
        report_action(call, EFFECT_SPY, L"keyboard", NULL, false);
}

/* GetAsyncKeyState and GetKeyState. A button that is being clicked is down at every other look. */
uint64_t input_key(Call *call)
{
    enum { DOWN = -0x8000, PRESSED_SINCE = 1 };
    static volatile LONG looks[VK_MBUTTON + 1];
    const ULONG key = arg_ulong(call, 0);
    const uint64_t real = call_real(call); /* whole, for callers that declare a wider result than SHORT */
    if (key >= '0' && key <= 'Z')
        note_watched(call, key);
    const Rule *rule = key == VK_LBUTTON || key == VK_RBUTTON || key == VK_MBUTTON ? number_asked(call, FAMILY_CLICKS, (SHORT)real < 0) : NULL;
    if (!rule)
        return real;
    return rule->number && InterlockedIncrement(&looks[key]) % 2 ? DOWN | PRESSED_SINCE : 0;
}

/* The lead that the clock had at an input, as far as can be told: delays left out since then were idle time. */
static int64_t lead_at_input(DWORD tick)
{
    static DWORD last_tick;
    static int64_t lead;
    if (last_tick && tick != last_tick)
        lead = clock_lead();
    last_tick = tick;
    return lead;
}

/* GetLastInputInfo */
uint64_t input_last(Call *call)
{
    LASTINPUTINFO *last = arg_pointer(call, 0);
    const BOOL succeeded = call_real(call);
    if (!succeeded)
        return succeeded;
    /* The sample will compare it with the tick count, which may be capemon's. */
    int64_t now = GetTickCount64() * MILLISECOND;
    const Rule *uptime = rule_for(call, FAMILY_UPTIME, L"");
    const int64_t shift = uptime_shift(uptime);
    const LONG idle = (DWORD)(real_uptime() / MILLISECOND) - last->dwTime;
    if (uptime) {
        now -= head_start_in(now - real_uptime());
        last->dwTime -= head_start_in(idle * -MILLISECOND) / MILLISECOND;
    }
    const Rule *rule = number_asked(call, FAMILY_IDLE, max(idle, 0) / 1000);
    /* A little earlier than asked, so as never to be ahead of a tick count that was read just before. */
    if (rule)
        last->dwTime = max(now + shift + clock_lead() - (int64_t)rule->number * SECOND - 50 * MILLISECOND, 0) / MILLISECOND;
    else if (shift < 0 && last->dwTime < -shift / MILLISECOND)
        last->dwTime = 0;
    else
        last->dwTime += (shift + lead_at_input(last->dwTime)) / MILLISECOND;
    return succeeded;
}
