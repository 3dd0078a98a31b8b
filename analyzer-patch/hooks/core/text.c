#include "text.h"

#include "hash.h"
#include "sys.h"

static WCHAR folded(WCHAR c)
{
    if (c >= 0x80)
        return RtlUpcaseUnicodeChar(c);
    return c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c;
}

size_t text_length(const WCHAR *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

WCHAR *text_add_counted(Text to, const WCHAR *more, size_t count)
{
    size_t at = text_length(to);
    while (count-- && *more && at < TEXT_MAX - 1)
        to[at++] = *more++;
    to[at] = 0;
    return to;
}

WCHAR *text_add(Text to, const WCHAR *more) { return text_add_counted(to, more, TEXT_MAX); }

WCHAR *text_add_ascii(Text to, const char *more)
{
    for (; *more; more++)
        text_add_counted(to, &(WCHAR){(BYTE)*more}, 1);
    return to;
}

static WCHAR *add_digits(Text to, uint64_t number, unsigned base, unsigned min_digits)
{
    WCHAR digits[21], *end = digits + 20, *at = end;
    *end = 0;
    do {
        *--at = L"0123456789abcdef"[number % base];
        number /= base;
    } while (number || end - at < (int)min_digits);
    return text_add(to, at);
}

WCHAR *text_add_number(Text to, uint64_t number) { return add_digits(to, number, 10, 1); }
WCHAR *text_add_hex(Text to, uint64_t number, unsigned min_digits) { return add_digits(to, number, 16, min_digits); }

WCHAR *text_set(Text to, const WCHAR *from)
{
    to[0] = 0;
    return text_add(to, from);
}

WCHAR *text_join(Text to, const WCHAR *parent, const WCHAR *name)
{
    if (to != parent)
        text_set(to, parent);
    if (*text_leaf(to))
        text_add(to, L"\\");
    return text_add(to, name);
}

/* The characters before the NUL, the limit or the first unreadable page. */
static size_t readable_length(const BYTE *string, size_t limit, size_t unit)
{
    const BYTE *checked = string;
    size_t length = 0;
    for (const BYTE *at = string; length < limit; length++, at += unit) {
        if (at + unit > checked) {
            if (!readable(at, unit))
                break;
            checked = (const BYTE *)(((UINT_PTR)at + unit - 1) | (PAGE_BYTES - 1)) + 1;
        }
        if (!at[0] && !at[unit - 1])
            break;
    }
    return length;
}

WCHAR *text_read_counted(Text to, const void *string, size_t limit, bool wide)
{
    size_t length = readable_length(string, limit < TEXT_MAX ? limit : TEXT_MAX - 1, wide ? sizeof(WCHAR) : 1);
    to[0] = 0;
    if (wide)
        return text_add_counted(to, string, length);
    ULONG size = 0;
    RtlMultiByteToUnicodeN(to, (TEXT_MAX - 1) * sizeof(WCHAR), &size, string, length);
    to[size / sizeof(WCHAR)] = 0;
    return to;
}

WCHAR *text_read(Text to, const void *string, bool wide) { return text_read_counted(to, string, TEXT_MAX, wide); }

WCHAR *text_read_unicode(Text to, const UNICODE_STRING *string)
{
    if (!readable(string, sizeof *string))
        return text_set(to, L"");
    return text_read_counted(to, string->Buffer, string->Length / sizeof(WCHAR), true);
}

size_t text_size(const WCHAR *text, bool wide)
{
    ULONG size = text_length(text);
    if (!wide)
        RtlUnicodeToMultiByteSize(&size, (WCHAR *)text, size * sizeof(WCHAR));
    return size;
}

void text_write(void *to, size_t capacity, const WCHAR *text, bool wide)
{
    ULONG length = text_length(text);
    if (!capacity)
        return;
    if (wide) {
        length = length < capacity ? length : capacity - 1;
        memcpy(to, text, length * sizeof(WCHAR));
        ((WCHAR *)to)[length] = 0;
    } else {
        RtlUnicodeToMultiByteN(to, capacity - 1, &length, text, length * sizeof(WCHAR));
        ((char *)to)[length] = 0;
    }
}

const WCHAR *text_after(const WCHAR *text, const WCHAR *prefix)
{
    for (; *prefix; text++, prefix++)
        if (*text != *prefix && folded(*text) != folded(*prefix))
            return NULL;
    return text;
}

bool text_equal(const WCHAR *left, const WCHAR *right)
{
    const WCHAR *rest = text_after(left, right);
    return rest && !*rest;
}

const WCHAR *text_below(const WCHAR *path, const WCHAR *folder)
{
    const WCHAR *rest = text_after(path, folder);
    return rest && (!*rest || *rest == '\\') ? rest : NULL;
}

WCHAR *text_find(const WCHAR *text, WCHAR c)
{
    for (; *text; text++)
        if (*text == c)
            return (WCHAR *)text;
    return NULL;
}

WCHAR *text_find_last(const WCHAR *text, WCHAR c)
{
    const WCHAR *last = NULL;
    for (; *text; text++)
        if (*text == c)
            last = text;
    return (WCHAR *)last;
}

const WCHAR *text_leaf(const WCHAR *path)
{
    const WCHAR *slash = text_find_last(path, '\\');
    return slash ? slash + 1 : path;
}

WCHAR *text_parent(Text to, const WCHAR *path)
{
    if (to != path)
        text_set(to, path);
    WCHAR *slash = text_find_last(to, '\\');
    *(slash ? slash : to) = 0;
    return to;
}

uint64_t text_number(const WCHAR *text)
{
    uint64_t number = 0;
    for (; *text >= '0' && *text <= '9'; text++)
        number = number * 10 + *text - '0';
    return number;
}

uint64_t text_hash(uint64_t hash, const WCHAR *text)
{
    while (*text)
        hash = hash_word(hash, folded(*text++));
    return hash_word(hash, 0);
}
