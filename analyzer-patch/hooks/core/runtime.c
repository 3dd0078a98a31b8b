/* The little that the compiler expects of a C library. Linking a real one would
 * load it into every sample, and send our own calls through capemon's hooks. */
#include <stddef.h>

void *memmove(void *to, const void *from, size_t size)
{
    unsigned char *t = to;
    const unsigned char *f = from;
    if (t < f)
        while (size--)
            *t++ = *f++;
    else
        while (size--)
            t[size] = f[size];
    return to;
}

void *memcpy(void *to, const void *from, size_t size)
{
    void *start = to;
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
    return start;
}

void *memset(void *to, int byte, size_t size)
{
    void *start = to;
    __asm__ volatile("rep stosb" : "+D"(to), "+c"(size) : "a"(byte) : "memory");
    return start;
}

int memcmp(const void *left, const void *right, size_t size)
{
    for (const unsigned char *l = left, *r = right; size; size--, l++, r++)
        if (*l != *r)
            return *l - *r;
    return 0;
}
