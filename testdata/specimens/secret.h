// Keeps a specimen's wanted values out of its file, and out of reach of a look at its code.
#ifndef SECRET_H
#define SECRET_H

#include "specimen.h"

#define SEALED_AT(text, i) (char)((i) < sizeof(text) ? (text)[(i) % sizeof(text)] + 0x85 + 7 * (i) : 0)
#define SEALED_4(text, i) SEALED_AT(text, i), SEALED_AT(text, i + 1), SEALED_AT(text, i + 2), SEALED_AT(text, i + 3)
#define SEALED_12(text, i) SEALED_4(text, i), SEALED_4(text, i + 4), SEALED_4(text, i + 8)

// SECRET gives a string of up to 23 characters, which is decrypted only as it is used.
#define SECRET(text) ({ \
	static const volatile char sealed[] = {SEALED_12(text, 0), SEALED_12(text, 12)}; \
	static char plain[sizeof(text)]; \
	for (size_t i = 0; i < sizeof(text); i++) \
		plain[i] = sealed[i] - 0x85 - 7 * i; \
	plain; \
})

// digest is FNV-1a, by which a specimen knows a name that it never spells.
static inline DWORD digest(const char *text)
{
	DWORD hash = 0x811c9dc5;
	while (*text)
		hash = (hash ^ (BYTE)*text++) * 0x01000193;
	return hash;
}

#endif
