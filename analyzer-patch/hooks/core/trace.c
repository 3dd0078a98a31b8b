#include "trace.h"

#include "hash.h"
#include "run.h"
#include "sys.h"

/* A table of paths to check seldom has over 100 rows; a file infector has no end. */
enum { SUBJECTS_PER_GROUP = 256 };

/* Past CROWDED, only a group's first subject is recorded. */
enum { CROWDED = TRACE_BYTES / 4 * 3, RESERVED = 256 };

/* A full trace has about 30,000 records, so the table stays under half full. */
enum { SLOTS = 1 << 17, PROBES = 64 };

static char *trace;
static volatile LONG used, overflowed;
static volatile LONG64 keys[SLOTS];
static volatile LONG counts[SLOTS];

bool trace_open(void)
{
    for (int attempt = 0; !trace && attempt < 100; attempt++) {
        Text name = L"";
        text_add_number(text_add(text_add_number(name, this_pid()), L"-"), attempt);
        trace = run_map(text_add(name, L".trace"), TRACE_BYTES, CREATE_NEW);
    }
    return trace;
}

static void overflow(void)
{
    static const char record[] = "{\"t\":\"overflow\"}\n";
    if (!InterlockedExchange(&overflowed, 1))
        memcpy(trace + TRACE_BYTES - RESERVED, record, sizeof record);
}

static void put(Line *line, const char *ascii)
{
    while (*ascii && line->size < sizeof line->bytes)
        line->bytes[line->size++] = *ascii++;
}

static void put_key(Line *line, const char *key)
{
    put(line, line->bytes[line->size - 1] == '{' ? "\"" : ",\"");
    put(line, key);
    put(line, "\":");
}

/* Cuts the text where it would leave no room for the record's other fields. */
static void put_escaped(Line *line, const WCHAR *text)
{
    static const char hex[] = "0123456789abcdef";
    for (WCHAR c; (c = *text) && line->size < sizeof line->bytes - 512; text++) {
        if (c == '\\' || c == '"')
            put(line, (char[]){'\\', (char)c, 0});
        else if (c >= ' ' && c <= '~')
            put(line, (char[]){(char)c, 0});
        else
            put(line, (char[]){'\\', 'u', hex[c >> 12], hex[c >> 8 & 15], hex[c >> 4 & 15], hex[c & 15], 0});
    }
}

void line_text(Line *line, const char *key, const WCHAR *text)
{
    put_key(line, key);
    put(line, "\"");
    put_escaped(line, text);
    put(line, "\"");
}

void line_ascii(Line *line, const char *key, const char *text)
{
    Text wide = L"";
    line_text(line, key, text_add_ascii(wide, text));
}

void line_number(Line *line, const char *key, uint64_t number)
{
    Text digits = L"";
    put_key(line, key);
    for (const WCHAR *digit = text_add_number(digits, number); *digit; digit++)
        put(line, (char[]){(char)*digit, 0});
}

void line_flag(Line *line, const char *key, bool flag)
{
    if (flag) {
        put_key(line, key);
        put(line, "true");
    }
}

WCHAR *site_text(Text text, Site site)
{
    text[0] = 0;
    if (site.kind == SITE_SCRIPT)
        text_add(text, L"script");
    else if (site.kind == SITE_CODE)
        text_add_hex(text_add(text, L"code-"), site.id, 8);
    else if (site.id == trial->sample)
        text_add(text, L"sample");
    else
        text_add_hex(text_add(text, L"mod-"), site.id, 8);
    if (site.kind == SITE_MODULE)
        text_add_hex(text_add(text, L"+0x"), site.offset, 1);
    return text;
}

void line_site(Line *line, Site site)
{
    Text text;
    line_text(line, "site", site_text(text, site));
}

void line_open(Line *line, const char *key)
{
    put_key(line, key);
    put(line, "{");
}

void line_close(Line *line) { put(line, "}"); }

void line_begin(Line *line, const char *kind)
{
    const int64_t unix_epoch = 116444736000000000;
    line->size = 0;
    put(line, "{");
    line_ascii(line, "t", kind);
    line_number(line, "at", real_time() > unix_epoch ? (real_time() - unix_epoch) / 10000 : 0);
}

void line_end(Line *line)
{
    put(line, "}\n");
    if (overflowed && used >= TRACE_BYTES - RESERVED)
        return;
    size_t at = InterlockedExchangeAdd(&used, line->size);
    if (at + line->size > TRACE_BYTES - RESERVED) {
        overflow();
        return;
    }
    /* The first byte goes last: a collector that stops at a NUL sees only whole lines. */
    memcpy(trace + at + 1, line->bytes + 1, line->size - 1);
    __atomic_store_n(trace + at, line->bytes[0], __ATOMIC_RELEASE);
}

/* The slot that holds the key, or -1. With claim, a free one is taken for it. */
static int slot_of(uint64_t key, bool claim, bool *claimed)
{
    LONG64 wanted = key ? key : 1;
    for (unsigned probe = 0; probe < PROBES; probe++) {
        int slot = (hash_short(key) + probe) % SLOTS;
        LONG64 held = keys[slot]; /* a torn read on 32 bit costs at most a repeated record */
        if (!held && !claim)
            return -1;
        if (!held && !(held = InterlockedCompareExchange64(&keys[slot], wanted, 0))) {
            *claimed = true;
            return slot;
        }
        if (held == wanted)
            return slot;
    }
    if (claim)
        overflow();
    return -1;
}

bool trace_seen(uint64_t key) { return slot_of(key, false, NULL) >= 0; }

bool trace_first(uint64_t key)
{
    bool claimed = false;
    slot_of(key, true, &claimed);
    return claimed;
}

bool trace_admits(uint64_t group, uint64_t key)
{
    if (trace_seen(key))
        return false;
    bool new_group = false;
    int slot = slot_of(group, true, &new_group);
    if (slot < 0)
        return false;
    if (counts[slot] >= SUBJECTS_PER_GROUP) {
        trace_note("warning", L"a site or a list had over 256 subjects: only its first 256 were recorded");
        return false;
    }
    if (!new_group && used > CROWDED) {
        overflow();
        return false;
    }
    InterlockedIncrement(&counts[slot]);
    return trace_first(key);
}

void trace_note(const char *kind, const WCHAR *text)
{
    if (!trace_first(text_hash(HASH_START, text)))
        return;
    Line line;
    line_begin(&line, kind);
    line_text(&line, "text", text);
    line_end(&line);
}

void trace_exit(ULONG code)
{
    Line line;
    line_begin(&line, "exit");
    line_number(&line, "code", code);
    line_end(&line);
}
