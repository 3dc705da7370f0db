/* Reads values, and epoch numbers without rounding. */
#include "tools/import/formats/lines/words.h"

#include "tools/import/formats/time/count.h"

#include <math.h>

/* ---- Values ------------------------------------------------------------------------------------------------------ */

static bool is_missing(const struct line_reader *reader, struct slice word, struct number value)
{
    for (size_t i = 0; i < reader->options.missing_count; i++)
        if (numbers_are_equal(value, reader->missing_values[i]) || slice_is_word(word, reader->options.missing[i]))
            return true;
    return false;
}

/* In these formats a number is a double, unless the word has a suffix that makes it an integer. */
static enum number_reading value_parse(struct slice word, struct slice number, struct number *value)
{
    if (number.bytes != word.bytes || number.length == word.length)
        return number_parse(number, &value->nearest);

    enum number_reading reading = number_parse_exact(number, value);
    bool fits = !integer_is_zero(value->large) || fabs(value->nearest) <= (double)TSDB_DOUBLE_INTEGER_MAX;
    return reading == NUMBER_OK && !fits ? NUMBER_TOO_WIDE : reading;
}

bool word_put_any(struct line_parser *parser, struct slice word, struct slice number, uint32_t tag, uint32_t metric)
{
    struct parsed_batch *batch = parser->batch;
    struct number value = {0};
    enum number_reading reading = value_parse(word, number, &value);
    const char *fault = number_fault(reading);

    if (is_missing(parser->reader, word, fault ? (struct number){.nearest = NAN} : value) ||
        (!fault && isnan(value.nearest) && !parser->reader->options.keep_nan)) {
        batch->cells.missing++;
        return true;
    }
    if (word.length == 0)
        return ROW_REJECT(parser, word, "the value is missing");
    /* A server's reader has no sample, and its clients have no options. */
    if (fault)
        return parsed_batch_reject(batch, (reading == NUMBER_MALFORMED ? row_fault : row_limit)(parser, word),
                                   "the value '%.*s%s' %s%s", EXCERPT(word), fault,
                                   parser->reader->sampled ? ", or list it in --na" : "");
    parsed_batch_put_number(batch, tag, metric, 0, value);
    return true;
}

/* ---- Times ------------------------------------------------------------------------------------------------------- */

static bool digits_read(struct slice word, uint64_t *whole)
{
    size_t at = 0;

    *whole = 0;
    if (word.length - 1 >= EPOCH_DIGITS_MAX)
        return false;
    for (uint64_t eight = 0; at + sizeof eight <= word.length; at += sizeof eight) {
        memcpy(&eight, word.bytes + at, sizeof eight);
        eight ^= EACH_BYTE * '0';
        if ((eight | (eight + EACH_BYTE * (0x80 - 10))) & EACH_BYTE * 0x80)
            return false;
        *whole = *whole * 100000000 + number_of_eight_digits(eight);
    }
    for (; at < word.length && is_digit(word.bytes[at]); at++)
        *whole = *whole * 10 + (uint64_t)(word.bytes[at] - '0');
    return at == word.length;
}

/* OpenMetrics writes seconds such as 1.7000000005e+09. With UNIT_NONE, `guessed` receives the plausible unit. */
static enum time_reading epoch_read(struct slice word, enum time_unit unit, int64_t *time, enum time_unit *guessed)
{
    bool negative = !take(&word, '+') && take(&word, '-');
    struct count count;

    if (!starts_with_digit(word) || has_any(word, ",") || !count_parse(word, &count))
        return TIME_MALFORMED;
    if (unit == UNIT_NONE)
        unit = *guessed = negative ? UNIT_NONE : time_plausible_unit(count.size.whole);
    return unit == UNIT_NONE ? TIME_NEEDS_UNIT : time_add(0, count.size, negative ? -(int64_t)unit : unit, time);
}

enum time_unit word_plausible_unit(struct slice word)
{
    enum time_unit unit = UNIT_NONE;
    int64_t time = 0;

    (void)epoch_read(word, UNIT_NONE, &time, &unit);
    return unit;
}

/* The coarsest unit in which a time is within 5e9 seconds of 1970, which reaches to the year 2128. */
static enum time_unit unit_by_magnitude(struct slice word)
{
    const double seconds_max = 5e9;
    double size = 0;

    (void)number_parse(word, &size);
    for (int64_t unit = UNIT_S; unit > UNIT_NS; unit /= UNIT_US)
        if (fabs(size) * (double)unit < seconds_max * UNIT_S)
            return (enum time_unit)unit;
    return UNIT_NS;
}

static bool any_time_read(struct line_parser *parser, struct slice word, int64_t *time)
{
    const struct line_reader *reader = parser->reader;
    enum time_unit unit = reader->by_magnitude ? unit_by_magnitude(word) : reader->guessed ? UNIT_NONE : reader->unit;

    parser->stamp = word;
    *time = reader->at;
    if (word.length == 0)
        return reader->options.at || reader->on_trial ||
               ROW_REJECT(parser, word, "the line has no time; give one with --at, such as --at now");

    enum time_reading reading = epoch_read(word, unit, time, &unit);
    if (reading == TIME_MALFORMED)
        return ROW_REJECT(parser, word, "the time '%.*s%s' is not an epoch number", EXCERPT(word));
    if (reader->on_trial)
        return true;
    if (reader->unit == UNIT_NONE && !reader->by_magnitude)
        return ROW_REJECT(parser, word, "the first lines have no time to show the unit of '%.*s%s'; give --time-unit",
                          EXCERPT(word));
    if (reader->guessed && unit != reader->unit)
        return ROW_REJECT(parser, word,
                          "the time '%.*s%s' is outside 1980-2100 in %s, the unit of other lines; if that is meant, "
                          "give --time-unit %s",
                          EXCERPT(word), time_unit_name(reader->unit), time_unit_name(reader->unit));
    if (reading == TIME_OK && __builtin_mul_overflow(*time, reader->factor, time))
        return ROW_REJECT(parser, word, "the time '%.*s%s' %s", EXCERPT(word), time_fault(TIME_OUT_OF_RANGE));
    return reading == TIME_OK || ROW_REJECT(parser, word, "the time '%.*s%s', in %s, %s", EXCERPT(word),
                                            time_unit_name(unit), time_fault(reading));
}

bool word_time(struct line_parser *parser, struct slice word, size_t first)
{
    const struct line_reader *reader = parser->reader;
    uint64_t whole = 0;
    int64_t time = 0;

    if (digits_read(word, &whole) && whole >= reader->least && whole <= reader->most)
        time = (int64_t)whole * reader->unit * reader->factor;
    else if (!any_time_read(parser, word, &time))
        return false;
    for (size_t i = first, count = parser->batch->count; i < count; i++)
        parser->batch->times[i] = time;
    return true;
}

bool words_take_point(struct line_parser *parser, struct slice text, const char *now)
{
    const struct memo_entry *series = memo_entry(&parser->series, parser->latest);
    struct slice value = take_word(&text), time = take_word(&text), more = skip_blanks(text);
    size_t first = parser->batch->count;

    if (now && slice_is_word(time, now))
        time = slice_from(time, time.length);
    if (!word_put(parser, value, value, series->tag, series->metric) || !word_time(parser, time, first))
        return false;
    return more.length == 0 ||
           ROW_REJECT(parser, take_span(&text, 0), "'%.*s%s' follows the time, which ends a line", EXCERPT(more));
}
