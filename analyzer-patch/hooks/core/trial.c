#include "trial.h"

#include <stdbool.h>

#include "hash.h"

static bool sound_span(const Trial *trial, Span span)
{
    if (span.offset % 8 || (uint64_t)span.offset + span.size + 2 > trial->size)
        return false;
    const uint8_t *end = (const uint8_t *)trial_part(trial, span) + span.size;
    return !end[0] && !end[1];
}

static bool sound_text(const Trial *trial, Span span) { return span.size % 2 == 0 && sound_span(trial, span); }

static bool sound_rule(const Trial *trial, const Rule *rule, uint32_t family_count)
{
    return rule->family < family_count && rule->op >= OP_SUCCEED && rule->op <= OP_PERTURB && rule->type <= TYPE_BYTES &&
           rule->site.kind <= SITE_SCRIPT && sound_text(trial, rule->subject) && sound_text(trial, rule->text) &&
           sound_text(trial, rule->like) && sound_span(trial, rule->bytes);
}

const char *trial_fault(const void *file, size_t size, uint64_t catalog, uint32_t family_count)
{
    const Trial *trial = file;
    const size_t digested = offsetof(Trial, catalog);

    if (size < sizeof *trial || __builtin_memcmp(trial->magic, "MPT1", 4))
        return "the policy is corrupt: it is not a trial file";
    if (size > TRIAL_MAX_BYTES || trial->size != size)
        return "the policy is corrupt: it is not of the size that it states";
    if (trial->digest != hash_bytes(HASH_START, (const char *)file + digested, size - digested))
        return "the policy is corrupt: its digest does not match";
    if (trial->catalog != catalog)
        return "the DLL is of another version than the controller: run multipath install again";
    if (trial->rule_count > TRIAL_MAX_RULES || trial->rule_count > (size - sizeof *trial) / sizeof(Rule))
        return "the policy is corrupt: it states too many rules";
    for (uint32_t i = 0; i < trial->rule_count; i++)
        if (!sound_rule(trial, &trial->rules[i], family_count))
            return "the policy is corrupt: a rule is malformed";
    if (!sound_span(trial, trial->traps))
        return "the policy is corrupt: its traps are malformed";
    return NULL;
}
