/* Finds the zone and the layout of dates among a file's opening comments. */
#include "tools/import/infer/time/preamble.h"

#include "tools/import/formats/time/count.h"
#include "tools/import/formats/time/spelling.h"

/* Takes the text up to any of some bytes, and that byte. */
static struct slice take_until(struct slice *text, const char *ends)
{
    struct slice piece = {text->bytes, 0};

    while (piece.length < text->length &&
           (piece.bytes[piece.length] == '\0' || !strchr(ends, piece.bytes[piece.length])))
        piece.length++;
    *text = slice_from(*text, piece.length + (piece.length < text->length));
    return piece;
}

static struct slice unquote(struct slice text)
{
    text = slice_trim(text);
    while (take(&text, '"') || take(&text, '#') || take(&text, ' '))
        continue;
    while (text.length > 0 && (text.bytes[text.length - 1] == '"' || text.bytes[text.length - 1] == '\r'))
        text.length--;
    return slice_trim(text);
}

static struct slice take_cell(struct slice *line)
{
    return unquote(take_until(line, ",;\t"));
}

/* "Zone" and "offset" alone may be those of a building and of a calibration. */
static bool names_zone(struct slice key)
{
    struct heading heading = heading_read(key, (struct slice){"", 0});

    return (heading.traits & NAMES_ZONE) && ((heading.traits & (NAMES_TIME_ZONE | NAMES_UTC)) ||
                                             ((heading.traits & NAMES_TIME) && name_has_word(key, "zone")));
}

static struct stated_zone read_value(struct slice value)
{
    struct stated_zone zone = {0};

    if (value.length == 0 || word_is_in(value, ZONE_ABSENT_WORDS))
        return zone;
    if (zone_parse(value, &zone))
        return zone_expand_letters(zone);
    zone = zone_in_text(value);
    /* In "(UTC+01:00) Amsterdam, Berlin" the offset is only that of winter. */
    if (zone.kind == ZONE_UNSTATED || (zone.kind == ZONE_OFFSET && value.bytes[0] == '(' &&
                                       value.bytes[value.length - 1] != ')' && !name_has_word(value, "universal")))
        return (struct stated_zone){.kind = ZONE_UNCLEAR};
    return zone;
}

/* The value follows the key, or is in the next cell, or is in the cell below. */
static struct stated_zone zone_after_key(struct slice line, struct slice next_line, struct slice *words)
{
    while (line.length > 0) {
        struct slice cell = take_cell(&line), below = take_cell(&next_line), value = cell, rest = line;
        struct slice key = take_until(&value, ":=");

        if (!names_zone(key))
            continue;
        *words = cell;
        if (unquote(value).length > 0 && zone_in_text(key).east == 0)
            return read_value(unquote(value));

        struct stated_zone zone = zone_in_text(cell);
        if (zone.kind != ZONE_UNSTATED && !name_has_word(key, "offset"))
            return zone;
        *words = take_cell(&rest);
        zone = read_value(*words);
        if (zone.kind != ZONE_UNCLEAR && words->length > 0)
            return zone;

        struct stated_zone under = key.length == cell.length ? read_value(below) : zone;
        if (under.kind == ZONE_OFFSET || under.kind == ZONE_RULES) {
            *words = below;
            return under;
        }
        return zone;
    }
    return (struct stated_zone){0};
}

/* "All times are UTC" speaks of the table, and "Export time: 12:00 CEST" does not. */
static bool speaks_of_all_times(struct slice line)
{
    return name_has_word(line, "times timestamps zeiten zeitangaben") ||
           (name_has_word(line, "time timestamp") && name_has_word(line, "in is") &&
            !memchr(line.bytes, ':', line.length));
}

/* Any time in a zone other than UTC, such as the start of logging, suggests that the rows are in that zone too, but
 * does not say so. */
static bool hints_at_other_zone(struct slice line)
{
    struct slice value = line;
    struct stamp stamp;

    take_until(&value, ":=,;\t");
    return (name_has_word(line, "utc gmt") && zone_in_text(line).east != 0) ||
           (stamp_parse(take_cell(&value), &stamp) == TIME_OK && stamp.zone.kind != ZONE_UNSTATED &&
            (stamp.zone.kind != ZONE_OFFSET || stamp.zone.east != 0));
}

struct stated_zone zone_in_preamble(struct slice preamble, struct slice *words)
{
    struct stated_zone zone = {0};
    struct slice hint = {0};

    while (preamble.length > 0 && zone.kind == ZONE_UNSTATED) {
        struct slice line = take_until(&preamble, "\n"), rest = preamble;

        zone = zone_after_key(line, take_until(&rest, "\n"), words);
        if (zone.kind == ZONE_UNSTATED && speaks_of_all_times(line)) {
            *words = unquote(line);
            zone = zone_in_text(line);
        }
        if (!hint.bytes && hints_at_other_zone(line))
            hint = unquote(line);
    }
    if (zone.kind != ZONE_UNSTATED || !hint.bytes)
        return zone;
    *words = hint;
    return (struct stated_zone){.kind = ZONE_UNCLEAR};
}

enum date_order order_in_preamble(struct slice preamble)
{
    enum date_order order = ORDER_DETECT;

    while (preamble.length > 0 && order == ORDER_DETECT) {
        struct slice line = take_until(&preamble, "\n");
        if (name_has_word(line, "format dateformat datumsformat formato"))
            order = order_in_text(line);
    }
    return order;
}
