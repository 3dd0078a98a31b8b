#include "lists.h"

static const Rule *rule_of_either_after(List list, const Rule *rule)
{
    if (rule && rule->family == list.members)
        return rule_after(rule, list.members);
    rule = rule_after(rule, list.family);
    return rule ? rule : rule_after(NULL, list.members);
}

#define EACH_GENERAL_RULE(rule, list) \
    for (const Rule *rule = NULL; (rule = rule_of_either_after(list, rule));) \
        if (rule_is_general(rule))

const Rule *list_addition_after(List list, const Rule *rule)
{
    do
        rule = rule_of_either_after(list, rule);
    while (rule && !(rule_is_general(rule) && list_rule_adds(rule)));
    return rule;
}

/* Additions follow removals, so an item that is both stays. */
const Rule *list_rule(List list, const WCHAR *item)
{
    const Rule *last = NULL;
    EACH_GENERAL_RULE(rule, list)
        if (text_equal(list_item(rule), item))
            last = rule;
    return last;
}

bool list_hides(List list, const WCHAR *real)
{
    EACH_GENERAL_RULE(rule, list)
        if (!list_rule_adds(rule) && text_equal(list_item(rule), real))
            return true;
    return false;
}

/* The addition for which a real item stands: its heir if it is hidden, or else its namesake. */
static const Rule *addition_for(List list, const WCHAR *real, bool hidden)
{
    EACH_ADDITION(rule, list)
        if (text_equal(hidden ? rule_like(rule) : list_item(rule), real))
            return rule;
    return NULL;
}

const WCHAR *list_shown(List list, const WCHAR *real)
{
    if (!list_hides(list, real))
        return real;
    const Rule *heir = addition_for(list, real, true);
    return heir ? list_item(heir) : NULL;
}

const Rule *member_rule(Call *call, List list, const WCHAR *item)
{
    const Rule *rule = rule_for(call, list.members, item);
    return rule ? rule : list_rule(list, item);
}

void member_report(Call *call, List list, const WCHAR *item, const Rule *rule, bool found, bool incidental)
{
    if (rule && rule->family == list.family) {
        report_applied(rule);
        found &= !rule_marked(rule, RULE_MADE);
        rule = NULL;
    }
    report_query(call, (Query){list.members, item, .real = ANSWER_FOUND(found), .rule = rule, .incidental = incidental});
}

void listing_begin(Listing *listing, Call *call, List list)
{
    *listing = (Listing){.call = call, .list = list};
    report_query(call, (Query){list.family, .real = ANSWER_FOUND(true)});
    EACH_GENERAL_RULE(rule, list)
        report_applied(rule);
}

const WCHAR *listing_show(Listing *listing, const WCHAR *real)
{
    const bool hidden = list_hides(listing->list, real);
    const Rule *addition = addition_for(listing->list, real, hidden);
    if (*real && !(addition && !hidden && rule_marked(addition, RULE_MADE)))
        report_item(listing->call, listing->list.family, NULL, real);
    if (!addition)
        return hidden ? NULL : real;
    const size_t place = addition - trial->rules;
    listing->placed[place / 8] |= 1 << place % 8;
    return hidden ? list_item(addition) : real;
}

const Rule *listing_rest(const Listing *listing, const Rule *rule)
{
    while ((rule = list_addition_after(listing->list, rule))) {
        const size_t place = rule - trial->rules;
        if (!(listing->placed[place / 8] >> place % 8 & 1))
            break;
    }
    return rule;
}
