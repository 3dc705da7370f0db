/* Joins a metric's words and its unit's with underscores, and respells the keys of attributes. */
#include "tools/server/routes/otlp/names.h"

struct spelling {
    const char *symbol, *word;
};

/* Other units keep their symbols. "tibibytes" is Prometheus's spelling. */
static const struct spelling units[] = {{"ns", "nanoseconds"},
                                        {"us", "microseconds"},
                                        {"ms", "milliseconds"},
                                        {"s", "seconds"},
                                        {"min", "minutes"},
                                        {"h", "hours"},
                                        {"d", "days"},
                                        {"By", "bytes"},
                                        {"KBy", "kilobytes"},
                                        {"MBy", "megabytes"},
                                        {"GBy", "gigabytes"},
                                        {"TBy", "terabytes"},
                                        {"KiBy", "kibibytes"},
                                        {"MiBy", "mebibytes"},
                                        {"GiBy", "gibibytes"},
                                        {"TiBy", "tibibytes"},
                                        {"A", "amperes"},
                                        {"Cel", "celsius"},
                                        {"g", "grams"},
                                        {"Hz", "hertz"},
                                        {"J", "joules"},
                                        {"m", "meters"},
                                        {"V", "volts"},
                                        {"W", "watts"},
                                        {"%", "percent"},
                                        {"1", ""},
                                        {0}};

/* For what follows a slash. */
static const struct spelling periods[] = {{"s", "second"}, {"m", "minute"}, {"h", "hour"}, {"d", "day"},
                                          {"w", "week"},   {"mo", "month"}, {"y", "year"}, {0}};

static bool is_alphanumeric(char byte)
{
    return is_digit(byte) || (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
}

/* Takes the next run of letters, digits and colons, which is empty only at the end. */
static struct slice word_take(struct slice *text)
{
    size_t length = 0;

    while (text->length > 0 && !is_alphanumeric(text->bytes[0]) && text->bytes[0] != ':')
        *text = slice_from(*text, 1);
    while (length < text->length && (is_alphanumeric(text->bytes[length]) || text->bytes[length] == ':'))
        length++;

    const struct slice word = {text->bytes, length};
    *text = slice_from(*text, length);
    return word;
}

static bool has_word(struct slice text, struct slice wanted)
{
    for (struct slice word = word_take(&text); word.length > 0; word = word_take(&text))
        if (slices_are_equal(word, wanted))
            return true;
    return false;
}

static void words_add(struct buffer *out, struct slice text, const char *left_out)
{
    for (struct slice word = word_take(&text); word.length > 0; word = word_take(&text)) {
        if (slices_are_equal(word, slice_of(left_out)))
            continue;
        if (out->length > 0 || is_digit(word.bytes[0]))
            buffer_add_byte(out, '_');
        buffer_add(out, word.bytes, word.length);
    }
}

/* Braces hold a remark, as in {requests}, and no unit. */
static struct slice unit_spell(struct slice symbol, const struct spelling *spellings)
{
    symbol = slice_trim(symbol);
    if (memchr(symbol.bytes, '{', symbol.length) || memchr(symbol.bytes, '}', symbol.length))
        return slice_of("");
    for (; spellings->symbol; spellings++)
        if (slices_are_equal(symbol, slice_of(spellings->symbol)))
            return slice_of(spellings->word);
    return symbol;
}

void otlp_metric_name(struct buffer *out, struct slice name, struct slice unit, enum metric_kind kind)
{
    const char *slash = memchr(unit.bytes, '/', unit.length);
    const struct slice above = {unit.bytes, slash ? (size_t)(slash - unit.bytes) : unit.length};
    const struct slice amount = unit_spell(above, units);
    const struct slice period = unit_spell(slice_from(unit, above.length + (slash != NULL)), periods);
    bool is_ratio = kind == METRIC_GAUGE && slices_are_equal(unit, slice_of("1"));
    const char *ending = kind == METRIC_COUNTER ? "total" : is_ratio ? "ratio" : "";
    struct slice rest = name, period_rest = period;

    out->length = 0;
    if (word_take(&rest).length == 0)
        return;
    words_add(out, name, ending);
    if (!has_word(name, amount))
        words_add(out, amount, ending);
    if (word_take(&period_rest).length > 0) {
        words_add(out, slice_of("per"), "");
        words_add(out, period, "");
    }
    words_add(out, slice_of(ending), "");
}

void otlp_label_name(struct buffer *out, const char *prefix, struct slice key)
{
    out->length = 0;
    buffer_add_text(out, prefix);

    /* Each character of UTF-8 counts once. */
    for (size_t i = 0; i < key.length; i++)
        if (i == 0 || (key.bytes[i] & 0xc0) != 0x80)
            buffer_add_byte(out, (char)(is_alphanumeric(key.bytes[i]) ? key.bytes[i] : '_'));

    const char *name = buffer_text(out);
    const char *front = is_digit(name[0]) ? "key_" : name[0] == '_' && name[1] != '_' ? "key" : "";
    if (buffer_reserve(out, strlen(front))) {
        memmove(out->bytes + strlen(front), out->bytes, out->length);
        memcpy(out->bytes, front, strlen(front));
        out->length += strlen(front);
    }
}
