/* Turns each comparison into an interval of values, and intersects those that are not negated. */
#include "query/select/comparisons.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <xxhash.h>

#include "engine/index/scanner.h"

_Static_assert(FILTER_INTERVALS == TSDB_COMPARISONS_MAX, "each comparison may need an interval");

enum relation { LESS = 1, EQUAL = 2, GREATER = 4 };

/* A double, or with a distance a large integer. */
struct number {
    double nearest;
    int16_t distance;
};

static tsdb_status operator_read(struct scanner *scanner, unsigned *relations)
{
    static const struct {
        const char *text;
        unsigned relations;
    } operators[] = {
        {"<=", LESS | EQUAL}, {">=", GREATER | EQUAL}, {"==", EQUAL}, {"!=", LESS | GREATER}, {"<>", LESS | GREATER},
        {"<", LESS},          {">", GREATER},          {"=", EQUAL}};

    for (size_t i = 0; i < sizeof operators / sizeof *operators; i++) {
        *relations = operators[i].relations;
        if (scanner_take(scanner, operators[i].text))
            return TSDB_OK;
    }
    const bool splits_number =
        scanner->at - scanner->start >= 2 && scanner->at[-1] == ',' && strspn(scanner->at - 2, "0123456789,") > 2;
    return scanner_fail(scanner, splits_number ? "a comma starts another comparison; write numbers as in 1000.5"
                                               : "expected =, !=, <, <=, > or >=, as in \">=0,<50\"");
}

/* Only digits make an integer. Any other number stands for its nearest double, as it does when it is stored. */
static tsdb_status number_read(struct scanner *scanner, locale_t plain, struct number *number)
{
    const bool negative = scanner_peek(scanner) == '-';
    const char *digits = scanner->at + (negative || *scanner->at == '+');
    char *end;

    errno = 0;
    *number = (struct number){strtod_l(scanner->at, &end, plain), 0};
    if (end == scanner->at)
        return scanner_fail(scanner, "expected a number");
    if (errno == ERANGE && (isinf(number->nearest) || number->nearest == 0))
        return scanner_fail(scanner, "this number is beyond the range of a double");
    scanner->at = end;

    digits += strspn(digits, "0");
    if (may_be_large(number->nearest) && digits + strspn(digits, "0123456789") == end) {
        int128 integer = 0;
        for (; digits < end; digits++)
            integer = 10 * integer + (*digits - '0');
        number->distance = (int16_t)((negative ? -integer : integer) - (int128)number->nearest);
    }
    return TSDB_OK;
}

/* The nearest number on one side that a row can have. Beyond an infinity, that is a NaN. */
static struct number number_beside(struct number number, int side)
{
    if (may_be_large(number.nearest))
        return (struct number){number.nearest, (int16_t)(number.distance + side)};
    const double toward = side * (double)INFINITY;
    return (struct number){number.nearest == toward ? NAN : nextafter(number.nearest, toward), 0};
}

static struct value_interval interval_between(struct number least, struct number most, bool negated)
{
    if (isnan(least.nearest) || isnan(most.nearest))
        return (struct value_interval){INFINITY, -INFINITY, 0, 0, negated};
    /* Adding 0 turns -0 into 0. */
    return (struct value_interval){least.nearest + 0.0, most.nearest + 0.0, least.distance, most.distance, negated};
}

static tsdb_status comparison_read(struct scanner *scanner, locale_t plain, struct value_interval *interval)
{
    const struct number lowest = {-INFINITY, 0}, highest = {INFINITY, 0};
    struct number number = {0};
    unsigned relations;
    tsdb_status status = operator_read(scanner, &relations);

    scanner_peek(scanner);
    const struct scanner before = *scanner;
    if (status == TSDB_OK)
        status = number_read(scanner, plain, &number);
    if (status != TSDB_OK)
        return status;
    if (relations == EQUAL || relations == (LESS | GREATER))
        *interval = isnan(number.nearest) ? interval_between(lowest, highest, relations == EQUAL)
                                          : interval_between(number, number, relations != EQUAL);
    else if (isnan(number.nearest))
        return scanner_fail(&before, "NaN is neither less nor greater than any value; use = or !=");
    else if (relations & LESS)
        *interval = interval_between(lowest, relations & EQUAL ? number : number_beside(number, -1), false);
    else
        *interval = interval_between(relations & EQUAL ? number : number_beside(number, 1), highest, false);
    return TSDB_OK;
}

static void interval_add(struct value_filter *filter, struct value_interval added)
{
    struct value_interval *own = filter->intervals;

    while (own < filter->intervals + filter->count && (own->negated || added.negated))
        own++;
    if (own == filter->intervals + filter->count)
        filter->intervals[filter->count++] = added;
    if (added.least > own->least || (added.least == own->least && added.least_distance > own->least_distance)) {
        own->least = added.least;
        own->least_distance = added.least_distance;
    }
    if (added.most < own->most || (added.most == own->most && added.most_distance < own->most_distance)) {
        own->most = added.most;
        own->most_distance = added.most_distance;
    }
}

/* Drops what is excluded twice, as by ">=0,!=-999", since a scan tests a lone interval much sooner. */
static void redundant_drop(struct value_filter *filter)
{
    struct value_interval kept = {-INFINITY, INFINITY, 0, 0, true};
    const uint32_t count = filter->count;

    for (uint32_t i = 0; i < count; i++)
        kept = filter->intervals[i].negated ? kept : filter->intervals[i];
    filter->count = 0;
    for (const struct value_interval *own = filter->intervals; own < filter->intervals + count; own++) {
        if (!own->negated || (own->most >= kept.least && own->least <= kept.most))
            filter->intervals[filter->count++] = *own;
    }
}

static tsdb_status list_read(struct scanner *scanner, locale_t plain, struct value_filter *filter)
{
    for (unsigned count = 0; count == 0 || scanner_take(scanner, ","); count++) {
        struct value_interval interval = {0};
        if (count == TSDB_COMPARISONS_MAX)
            return FAIL(TSDB_INVALID, "a value filter may have up to %d comparisons", TSDB_COMPARISONS_MAX);
        tsdb_status status = comparison_read(scanner, plain, &interval);
        if (status != TSDB_OK)
            return status;
        interval_add(filter, interval);
    }
    redundant_drop(filter);
    return scanner_peek(scanner) == '\0' ? TSDB_OK : scanner_fail(scanner, "expected a comma or the end");
}

tsdb_status comparisons_read(const char *text, struct value_filter *filter)
{
    struct scanner scanner;
    char unused; /* No word or string is read. */

    *filter = (struct value_filter){0};
    if (!text)
        return TSDB_OK;
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return FAIL_NO_MEMORY();
    tsdb_status status = scanner_start(&scanner, "the value filter", text, &unused);
    if (status == TSDB_OK)
        status = list_read(&scanner, plain, filter);
    freelocale(plain);
    return status;
}

uint64_t value_filter_hash(const struct value_filter *filter)
{
    uint64_t hash = 0;

    for (const struct value_interval *own = filter->intervals; own < filter->intervals + filter->count; own++) {
        const double fields[] = {own->least, own->most, own->least_distance, own->most_distance, own->negated};
        hash += XXH3_64bits(fields, sizeof fields);
    }
    return hash;
}
