/* The self-test of `multipath doctor --guest`: a harmless program that asks one question of each query
 * family. The rules that answer the questions of NAME.c are in NAME.json. */
#pragma once

#include <winsock2.h>

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <windows.h>

/* What the rules name their subjects and items: no real machine has it. */
#define NAME "multipath-selftest"

enum { ANSWER_SIZE = 100 };

typedef struct Question {
    const char *family;
    void (*ask)(char *answer);
    struct Question *next;
} Question;

void add_question(Question *question);

/* Defines a question, whose body writes at most ANSWER_SIZE bytes to `answer`. Under a retarget rule the
 * answer is the value seen. Under any other it is whether the rule's effect was seen. */
#define QUESTION(id, family)                                                                                   \
    static void ask_##id(char *answer);                                                                        \
    __attribute__((constructor)) static void add_##id(void)                                                    \
    {                                                                                                          \
        static Question question = {family, ask_##id, NULL};                                                   \
        add_question(&question);                                                                               \
    }                                                                                                          \
    static void ask_##id(char *answer)

static inline void say_text(char *answer, const char *text)
{
    snprintf(answer, ANSWER_SIZE, "%s", text);
}

static inline void say_number(char *answer, unsigned long long number)
{
    _ui64toa(number, answer, 10);
}

static inline void say_whether(char *answer, bool seen)
{
    say_text(answer, seen ? "yes" : "no");
}
