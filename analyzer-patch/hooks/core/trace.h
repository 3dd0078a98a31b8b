/* This process's trace file: lines of JSON, which the controller reads as
 * feedback.Record. It is a memory map, so writing needs no call and outlives a
 * kill. It takes no lock, since a sample may suspend or end a thread anywhere. */
#pragma once

#include "text.h"
#include "trial.h"

enum { TRACE_BYTES = 4 << 20 };

/* A record under construction. */
typedef struct {
    size_t size;
    char bytes[8192];
} Line;

bool trace_open(void);

/* Spells a site as policy.Site does. */
WCHAR *site_text(Text text, Site site);

void line_begin(Line *line, const char *kind);
void line_text(Line *line, const char *key, const WCHAR *text);
void line_ascii(Line *line, const char *key, const char *text);
void line_number(Line *line, const char *key, uint64_t number);
void line_flag(Line *line, const char *key, bool flag); /* left out when false */
void line_site(Line *line, Site site);
void line_open(Line *line, const char *key); /* a nested object, until line_close */
void line_close(Line *line);
void line_end(Line *line); /* writes the record */

/* Whether the key is new in this process. It is not new afterwards. */
bool trace_first(uint64_t key);
bool trace_seen(uint64_t key);

/* As trace_first, for one subject among those of a group, such as a site. It is
 * false once the group has had its share, which keeps room for new groups. */
bool trace_admits(uint64_t group, uint64_t key);

/* Writes a record of that kind that holds only text, once. */
void trace_note(const char *kind, const WCHAR *text);

/* Writes the record of a process's end. */
void trace_exit(ULONG code);
