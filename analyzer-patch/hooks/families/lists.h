/* Edits of the lists that the hooks make up as they are read: processes, modules,
 * windows, services and kernel objects. An edit also holds where the sample asks
 * for one item by name, and a rule on one item also holds in the list. */
#pragma once

#include "../core/report.h"

typedef struct {
    Family family;
    Family members; /* that of a query for one item; FAMILY_COUNT where there is none */
} List;

/* The item that a rule of either family is about. */
static inline const WCHAR *list_item(const Rule *rule) { return rule->op >= OP_HIDE ? rule_text(rule) : rule_subject(rule); }

static inline bool list_rule_adds(const Rule *rule) { return rule->op == OP_ADD || rule->op == OP_SUCCEED; }

/* Iterates over the rules that add an item at every site: NULL gives the first. */
const Rule *list_addition_after(List list, const Rule *rule);
#define EACH_ADDITION(rule, list) for (const Rule *rule = NULL; (rule = list_addition_after(list, rule));)

/* The rule that puts an item in the list or keeps it out, at every site; or NULL. */
const Rule *list_rule(List list, const WCHAR *item);

/* Whether a rule takes the real items of that name away. */
bool list_hides(List list, const WCHAR *real);

/* What a real item is shown as: itself, the added item that takes its place, or NULL. */
const WCHAR *list_shown(List list, const WCHAR *real);

/* The rule for a query about one item, or NULL. */
const Rule *member_rule(Call *call, List list, const WCHAR *item);

/* Records such a query. */
void member_report(Call *call, List list, const WCHAR *item, const Rule *rule, bool found, bool incidental);

/* One pass over a list: the real items, and then what is left to add. */
typedef struct {
    Call *call;
    List list;
    BYTE placed[TRIAL_MAX_RULES / 8]; /* the additions for which a real item stood */
} Listing;

void listing_begin(Listing *listing, Call *call, List list);

/* Records a real item, and returns what list_shown does. */
const WCHAR *listing_show(Listing *listing, const WCHAR *real);

/* Iterates over the additions that have no place yet: NULL gives the first. */
const Rule *listing_rest(const Listing *listing, const Rule *rule);
