#include "report.h"

#include "hash.h"
#include "hints.h"
#include "trace.h"

enum { MAX_REPORTED_BYTES = 128 };

/* Records of one kind, from one site, about one family or effect. */
static uint64_t group_of(Call *call, char kind, UINT_PTR topic)
{
    const Site site = call_site(call);
    return hash_word(hash_word(hash_bytes(HASH_START, &site, sizeof site), kind), topic);
}

static void begin_event(Line *line, const char *kind, Call *call, bool incidental)
{
    line_begin(line, kind);
    line_ascii(line, "api", call->first->api->name);
    line_site(line, call_site(call));
    line_flag(line, "indirect", call->indirect || incidental);
    if (call_site(call).kind == SITE_CODE)
        line_number(line, "address", (UINT_PTR)call->first->caller);
}

static WCHAR *spell(Text value, Answer answer)
{
    *value = 0;
    if (answer.type == TYPE_NUMBER)
        text_add_number(value, answer.number);
    for (size_t i = 0; answer.type == TYPE_BYTES && i < answer.size && i < MAX_REPORTED_BYTES; i++)
        text_add_hex(value, answer.bytes[i], 2);
    if (answer.type == TYPE_TEXT && answer.text)
        text_add(value, answer.text);
    return value;
}

static void put_answer(Line *line, const char *key, Answer answer)
{
    Text value;
    spell(value, answer);
    line_open(line, key);
    line_flag(line, "found", answer.found);
    if (*value)
        line_text(line, "value", value);
    if (answer.type != TYPE_TEXT)
        line_ascii(line, "type", answer.type == TYPE_NUMBER ? "number" : "bytes");
    line_close(line);
}

static Answer forced_answer(const Rule *rule, Answer real)
{
    if (rule->op == OP_FAIL)
        return ANSWER_FOUND(false);
    if (!rule->text.size && rule->op == OP_SUCCEED)
        return real.found ? real : ANSWER_FOUND(true);
    return (Answer){true, rule->type, rule_text(rule), rule->number, rule_bytes(rule), rule->bytes.size};
}

void report_applied(const Rule *rule)
{
    if (!trace_first(hash_word(hash_word(HASH_START, 'r'), rule->index)))
        return;
    Line line;
    line_begin(&line, "applied");
    line_number(&line, "rule", rule->index);
    line_end(&line);
}

static void write_query(Call *call, const Query *query)
{
    Line line;
    begin_event(&line, "query", call, query->incidental);
    line_ascii(&line, "family", catalog_families[query->family]);
    line_text(&line, "subject", query->subject);
    if (query->pattern && *query->pattern)
        line_text(&line, "pattern", query->pattern);
    put_answer(&line, "real", query->real);
    if (query->rule) {
        put_answer(&line, "forced", forced_answer(query->rule, query->real));
        line_number(&line, "rule", query->rule->index);
    }
    line_end(&line);
}

static void follow(Call *call, const Query *query)
{
    Text value;
    const Answer told = query->rule && query->rule->op <= OP_RETARGET ? forced_answer(query->rule, query->real) : query->real;
    hints_follow(call, query, told.type, spell(value, told));
}

bool report_query(Call *call, Query query)
{
    query.subject = query.subject ? query.subject : L"";
    if (query.rule) {
        report_applied(query.rule);
        if (rule_marked(query.rule, RULE_MADE))
            query.real = ANSWER_FOUND(false);
    }
    if (call->origin != ORIGIN_SAMPLE)
        return false;
    const uint64_t group = group_of(call, 'q', query.family);
    if (!trace_admits(group, text_hash(group, query.subject)))
        return false;
    write_query(call, &query);
    follow(call, &query);
    return true;
}

bool report_wanted(Call *call, Family family, const WCHAR *subject)
{
    return call->origin == ORIGIN_SAMPLE && !trace_seen(text_hash(group_of(call, 'q', family), subject));
}

static void write_item(Call *call, Family family, const WCHAR *subject, const WCHAR *item)
{
    Line line;
    line_begin(&line, "item");
    line_site(&line, call_site(call));
    line_ascii(&line, "family", catalog_families[family]);
    line_text(&line, "subject", subject);
    line_text(&line, "text", item);
    line_end(&line);
}

void report_item(Call *call, Family family, const WCHAR *subject, const WCHAR *item)
{
    if (call->origin != ORIGIN_SAMPLE)
        return;
    subject = subject ? subject : L"";
    /* Items of one site share a cap, or a walk over the whole disk would fill the trace. */
    const uint64_t group = group_of(call, 'i', family);
    if (!trace_admits(group, text_hash(text_hash(group, subject), item)))
        return;
    write_item(call, family, subject, item);
    hints_follow_part(call, family, subject, item);
}

static void write_action(Call *call, const char *effect, const WCHAR *target, const WCHAR *detail, bool failed)
{
    Line line;
    begin_event(&line, "action", call, false);
    line_ascii(&line, "effect", effect);
    line_text(&line, "target", target);
    if (detail && *detail)
        line_text(&line, "detail", detail);
    line_flag(&line, "failed", failed);
    line_end(&line);
}

void report_action(Call *call, const char *effect, const WCHAR *target, const WCHAR *detail, bool failed)
{
    if (call->origin != ORIGIN_SAMPLE)
        return;
    const uint64_t group = hash_word(group_of(call, 'a', (UINT_PTR)effect), failed);
    if (trace_admits(group, text_hash(group, target)))
        write_action(call, effect, target, detail, failed);
}

uint64_t answer_number(Call *call, Family family, uint64_t real)
{
    const Rule *rule = rule_for(call, family, L"");
    report_query(call, (Query){family, .real = ANSWER_NUMBER(real), .rule = rule});
    return rule ? rule->number : real;
}

const WCHAR *answer_text(Call *call, Family family, const WCHAR *real)
{
    const Rule *rule = rule_for(call, family, L"");
    report_query(call, (Query){family, .real = ANSWER_TEXT(real), .rule = rule});
    return rule ? rule_text(rule) : real;
}
