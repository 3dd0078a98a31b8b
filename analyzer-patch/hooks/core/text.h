/* Bounded UTF-16 strings. What does not fit is cut, and letter case is ignored
 * wherever two are compared, as Windows ignores it in names. */
#pragma once

#include "nt.h"

enum { TEXT_MAX = 520 };

/* Always ends in a NUL. */
typedef WCHAR Text[TEXT_MAX];

size_t text_length(const WCHAR *text);

/* Each of these appends to a Text, and returns it. */
WCHAR *text_add(Text to, const WCHAR *more);
WCHAR *text_add_counted(Text to, const WCHAR *more, size_t count);
WCHAR *text_add_ascii(Text to, const char *more);
WCHAR *text_add_number(Text to, uint64_t number);
WCHAR *text_add_hex(Text to, uint64_t number, unsigned min_digits);

/* Each of these overwrites a Text, and returns it. */
WCHAR *text_set(Text to, const WCHAR *from);
WCHAR *text_join(Text to, const WCHAR *parent, const WCHAR *name);

/* These read the sample's memory, and give an empty Text for a wild pointer. The
 * string is in the ANSI code page unless wide, and ends at a NUL or after limit
 * characters. */
WCHAR *text_read(Text to, const void *string, bool wide);
WCHAR *text_read_counted(Text to, const void *string, size_t limit, bool wide);
WCHAR *text_read_unicode(Text to, const UNICODE_STRING *string);

/* The characters that text takes in the ANSI code page or as UTF-16, without its NUL. */
size_t text_size(const WCHAR *text, bool wide);

/* Writes as much of text as fits in capacity characters, with a NUL. */
void text_write(void *to, size_t capacity, const WCHAR *text, bool wide);

bool text_equal(const WCHAR *left, const WCHAR *right);

/* What follows prefix in text, or NULL. */
const WCHAR *text_after(const WCHAR *text, const WCHAR *prefix);

/* What follows folder in path, from its backslash on; "" for the folder itself; else NULL. */
const WCHAR *text_below(const WCHAR *path, const WCHAR *folder);

/* The first or the last place of c in text, or NULL. */
WCHAR *text_find(const WCHAR *text, WCHAR c);
WCHAR *text_find_last(const WCHAR *text, WCHAR c);

/* What follows the last backslash. */
const WCHAR *text_leaf(const WCHAR *path);

/* Copies path without its last backslash and what follows. */
WCHAR *text_parent(Text to, const WCHAR *path);

/* The number that the leading decimal digits spell. */
uint64_t text_number(const WCHAR *text);

uint64_t text_hash(uint64_t hash, const WCHAR *text);

static inline UNICODE_STRING unicode_of(const WCHAR *text)
{
    USHORT size = (USHORT)(text_length(text) * sizeof(WCHAR));
    return (UNICODE_STRING){size, size, (WCHAR *)text};
}
