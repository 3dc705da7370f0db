/* All that tsdb sees of PCRE2. Its interpreter has the same limits on every machine, which its JIT compiler has not. */
#include "query/select/regex.h"

#include <stdlib.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* For one value. Both leave room for a few passes over the longest name, and are reached in tens of milliseconds. */
#define MATCH_STEPS 1000000
#define MATCH_HEAP_KIB 32768
#define REASON_BYTES 160

#define COMPILE_OPTIONS                                                                                                \
    (PCRE2_UTF | PCRE2_ANCHORED | PCRE2_ENDANCHORED | PCRE2_DOTALL | PCRE2_DOLLAR_ENDONLY | PCRE2_NEVER_BACKSLASH_C)

struct regex {
    pcre2_code *code;
    pcre2_match_context *limits;
    pcre2_match_data *match;
};

tsdb_status regex_compile(const char *pattern, struct regex **made)
{
    struct regex *regex = *made = calloc(1, sizeof *regex);
    PCRE2_UCHAR reason[REASON_BYTES];
    PCRE2_SIZE offset;
    int code;

    if (!regex)
        return FAIL_NO_MEMORY();
    regex->limits = pcre2_match_context_create(NULL);
    regex->match = pcre2_match_data_create(1, NULL);
    regex->code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, COMPILE_OPTIONS, &code, &offset, NULL);
    if (!regex->limits || !regex->match || (!regex->code && code == PCRE2_ERROR_HEAP_FAILED))
        return FAIL_NO_MEMORY();
    if (!regex->code) {
        pcre2_get_error_message(code, reason, sizeof reason);
        return FAIL(TSDB_INVALID, "this is not a regular expression: %s, after %zu of its bytes", reason, offset);
    }
    pcre2_set_match_limit(regex->limits, MATCH_STEPS);
    pcre2_set_heap_limit(regex->limits, MATCH_HEAP_KIB);
    return TSDB_OK;
}

void regex_free(struct regex *regex)
{
    if (!regex)
        return;
    pcre2_match_data_free(regex->match);
    pcre2_match_context_free(regex->limits);
    pcre2_code_free(regex->code);
    free(regex);
}

tsdb_status regex_matches(struct regex *regex, const char *value, bool *matches)
{
    PCRE2_UCHAR reason[REASON_BYTES];
    int code = pcre2_match(regex->code, (PCRE2_SPTR)value, PCRE2_ZERO_TERMINATED, 0, 0, regex->match, regex->limits);

    *matches = code >= 0;
    if (code >= 0 || code == PCRE2_ERROR_NOMATCH)
        return TSDB_OK;
    if (code == PCRE2_ERROR_NOMEMORY)
        return FAIL_NO_MEMORY();
    pcre2_get_error_message(code, reason, sizeof reason);
    return FAIL(TSDB_INVALID, "the regular expression is too costly (%s); avoid repetitions within repetitions",
                reason);
}
