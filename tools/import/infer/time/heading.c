/* Reads the words of headings. */
#include "tools/import/infer/time/heading.h"

#include "tools/import/formats/time/count.h"
#include "tools/import/formats/time/lexicon.h"
#include "tools/import/formats/time/row_time.h"
#include "tools/import/formats/time/spelling.h"

static const struct lexicon_entry entries[] = {
    {NAMES_DATE, "date aaaammjj aaaammdd jjjjmmtt dates datum fecha dato päivämäärä pvm dátum tarih дата 日付 日期 "
                 "날짜 yyyymmdd yymmdd ddmmyy "
                 "ddmmyyyy mmddyy mmddyyyy ymd"},
    {NAMES_TIME,
     "time klo times clock zeit uhrzeit temps horaire tiempo tempo orario tijd tid klokkeslett klockslag aika "
     "czas čas cas idő saat время 時刻 時間 时间 시간 heure hora ora godzina hhmm hhmmss hrmn"},
    {NAMES_DATE | NAMES_TIME,
     "datetime aaaammjjhh aaaammjjhhmn datatime datumzeit zeitpunkt messzeitpunkt dateheure fechahora datahora dataora "
     "tijdstip tidpunkt tidspunkt when 日時 日期时间 일시 yyyymmddhh yyyymmddhhmm "
     "yyyymmddhhmmss"},
    {NAMES_TIME, "timestamp timestamps stamp tstamp ts zeitstempel horodatage horodate tijdstempel tidsstämpel "
                 "tidsstempel aikaleima timecode"},
    {NAMES_EPOCH, "epoch unix unixtime posix uts"},
    {NAMES_PERHAPS, "t dt tm data utc gmt at"},
    {NAMES_ELAPSED, "elapsed uptime runtime duration relative rel millis micros ticks laufzeit"},
    {NAMES_YEAR, "year yr yyyy yy jahr jjjj année annee año ano anno jaar år vuosi rok год 年 년"},
    {NAMES_MONTH, "month mon mo mth monat mois mes mês mese maand månad måned kuukausi kk miesiąc месяц 月 월"},
    {NAMES_DAY, "day dd dy da jour día dia giorno dag päivä pv dzień день 日 일"},
    {NAMES_YEAR | NAMES_MONTH, "yyyymm yearmonth"},
    {NAMES_DAY_OF_YEAR, "doy yday jday julian julianday dayofyear ddd"},
    {NAMES_HOUR, "hour hr hh stunde heure hora ora uur timme tunti godzina час 時 时 시"},
    {NAMES_MINUTE, "minute minuto minuut minut minuta минута 分 분"},
    {NAMES_SECOND, "second ss sekunde seconde segundo secondo sekund sekunda секунда 秒 초"},
    {NAMES_HOUR | NAMES_MINUTE, "hhmm hrmn"},
    {NAMES_HOUR | NAMES_MINUTE | NAMES_SECOND, "hhmmss"},
    {NAMES_FRACTION, "fract frac fraction fractional subsec subsecond subseconds"},
    {NAMES_MILLI, "millisecond millitm milliseconds millisec msec msecs millisekunden milli"},
    {NAMES_MICRO, "microsecond microseconds microsec usec usecs"},
    {NAMES_NANO, "nanosecond nanoseconds nanosec nsec nsecs nanos"},
    {NAMES_TERSELY | NAMES_YEAR, "y an"},
    {NAMES_TERSELY | NAMES_MONTH | NAMES_MINUTE, "m mm mn"},
    {NAMES_TERSELY | NAMES_DAY, "d days tag tt jj"},
    {NAMES_TERSELY | NAMES_HOUR, "h he hours hrs std"},
    {NAMES_TERSELY | NAMES_MINUTE, "min mi mins minutes minuten"},
    {NAMES_TERSELY | NAMES_SECOND, "s sec secs sek seconds sekunden"},
    {NAMES_TERSELY | NAMES_MILLI, "ms millis"},
    {NAMES_TERSELY | NAMES_MICRO, "us µs μs micros"},
    {NAMES_TERSELY | NAMES_NANO, "ns"},
    {NAMES_SECONDARY,
     "created creation updated update modified changed received receive recv inserted ingested ingest "
     "uploaded upload imported exported export published saved stored synced server arrival start begin "
     "from beginn von"},
    {NAMES_SECONDARY | NAMES_END, "stop end until to ende bis"},
    {NAMES_UTC, "utc gmt z zulu"},
    {NAMES_ZONE, "zone zona"},
    {NAMES_ZONE | NAMES_OFFSET, "offset"},
    {NAMES_ZONE | NAMES_TIME_ZONE | NAMES_TERSELY, "tz"},
    {NAMES_ZONE | NAMES_TIME_ZONE,
     "timezone aikavyöhyke utcoffset gmtoffset gmtoff zeitzone fuseau fuso horaria tijdzone tidszon"},
    {NAMES_MERIDIEM, "am pm ampm meridiem"},
    {NAMES_WEEK, "week quarter weekday dow wday dayofweek wochentag woche"},
    {NAMES_IDENTITY, "id uid uuid serial sn mac address addr imei version firmware count counter index number no"},
    {NAMES_NOTHING_NEW,
     "ending beginning local lst lt ldt std standard iso rfc of the and in und et y de du la e sample sampled sampling "
     "measured measurement mess obs observed observation reading record recorded log logged logger "
     "event valid device sensor gps rtc system last header cd name abbreviation since rtm formatted "
     "string text abbr"},
    {0, NULL}};

static struct lexicon lexicon = {.entries = entries};

/* Words run together where both are in one case, as in UTCTime and logdate. */
static uint32_t compound_traits(struct slice word, bool *is_known)
{
    static const struct slice ends[] = {{"timestamp", 9}, {"datetime", 8}, {"time", 4},
                                        {"date", 4},      {"datum", 5},    {"zeit", 4}};

    for (size_t i = 0; i < sizeof ends / sizeof *ends; i++) {
        struct slice end = ends[i];
        if (word.length <= end.length)
            continue;

        struct slice rest = {word.bytes, word.length - end.length};
        if (strncasecmp(word.bytes, end.bytes, end.length) == 0)
            rest.bytes += end.length;
        else if (strncasecmp(word.bytes + rest.length, end.bytes, end.length) != 0)
            continue;

        uint32_t traits = lexicon_find(&lexicon, rest);
        *is_known = traits != 0;
        if (*is_known || end.length > strlen("datum"))
            return traits | lexicon_find(&lexicon, end);
    }
    return 0;
}

/* Words that are abbreviations of zones only in capitals. */
static bool is_common_word(struct slice word)
{
    return word.bytes[word.length - 1] >= 'a' && word_is_in(word, "wet west cat eat art ist et ct mt pt z ut");
}

static void add_words(struct heading *heading, struct slice text)
{
    for (struct slice word = name_next_word(&text); word.length > 0; word = name_next_word(&text)) {
        struct stated_zone zone;
        uint32_t traits = lexicon_find(&lexicon, word);
        bool is_known = traits != 0;

        if (!is_known)
            traits = compound_traits(word, &is_known);
        if (!is_known && (heading->traits & NAMES_MOMENT))
            is_known = zone_take(&(struct slice){word.bytes, word.length}, &zone);
        if (!is_known || (traits & (NAMES_SECONDARY | NAMES_IDENTITY)))
            heading->stem += word_hash(word) | 1;
        /* Within a longer name, "y" is Spanish for "and", and "std" is standard. */
        if ((traits & NAMES_NOTHING_NEW) && (heading->traits != 0 || text.length > 0))
            traits = NAMES_NOTHING_NEW;
        heading->traits |= traits;
    }
}

struct heading heading_read(struct slice name, struct slice units)
{
    struct heading heading = {.is_blank = name.length == 0}, below = {0};

    add_words(&heading, name);
    if (heading.is_blank || (heading.traits & (NAMES_MOMENT | NAMES_PERHAPS | NAMES_ELAPSED))) {
        add_words(&below, units);
        if (below.stem == 0 && !(heading.traits & NAMES_FIELD))
            heading.traits |= below.traits & (NAMES_FIELD | NAMES_TERSELY | NAMES_UTC | NAMES_EPOCH);
        if (below.stem == 0 && heading.is_blank)
            heading.traits |= below.traits;
    }
    heading.traits &= ~(uint32_t)NAMES_NOTHING_NEW;
    /* "Day of year" and "Julian day". */
    if (heading_is_field(heading, NAMES_DAY | NAMES_YEAR) || (heading.traits & NAMES_DAY_OF_YEAR))
        heading.traits = (heading.traits & ~(uint32_t)NAMES_FIELD) | NAMES_DAY_OF_YEAR;
    return heading;
}

int64_t heading_tick(struct heading heading)
{
    static const struct {
        uint32_t field;
        int64_t tick;
    } ticks[] = {{NAMES_NANO, UNIT_NS},       {NAMES_MICRO, UNIT_US},       {NAMES_MILLI, UNIT_MS},
                 {NAMES_SECOND, UNIT_S},      {NAMES_MINUTE, 60 * BILLION}, {NAMES_HOUR, 3600 * BILLION},
                 {NAMES_DAY, DAY_NANOSECONDS}};

    for (size_t i = 0; i < sizeof ticks / sizeof *ticks; i++)
        if ((heading.traits & NAMES_FIELD) == ticks[i].field &&
            (ticks[i].tick <= UNIT_S || heading.traits & NAMES_TERSELY))
            return ticks[i].tick;
    return 0;
}

bool names_time(struct slice name)
{
    struct heading heading = heading_read(name, (struct slice){"", 0});

    return (heading.traits & NAMES_MOMENT) ||
           (heading.stem == 0 && (heading.traits & NAMES_FIELD) && !(heading.traits & NAMES_TERSELY));
}

/* ---- Layouts of dates -------------------------------------------------------------------------------------------- */

/* Takes a run of one letter and any mark after it, and returns the letter in lower case. */
static char take_run(struct slice *text)
{
    char letter = (char)(text->length > 0 && is_ascii_letter(text->bytes[0]) ? text->bytes[0] | ' ' : '\0');

    while (letter && text->length > 0 && (text->bytes[0] | ' ') == letter)
        *text = slice_from(*text, 1);
    if (text->length > 1 && text->bytes[0] != '\0' && strchr("/.-_", text->bytes[0]))
        *text = slice_from(*text, 1);
    return letter;
}

enum date_order order_in_text(struct slice text)
{
    for (size_t i = 0; i < text.length; i++) {
        struct slice rest = slice_from(text, i);
        char letters[3];

        if (i > 0 && is_ascii_letter(text.bytes[i - 1]))
            continue;
        for (size_t k = 0; k < sizeof letters; k++)
            letters[k] = take_run(&rest);
        /* Shorter ones may be words. */
        if (text.length - i - rest.length < strlen("d/m/y"))
            continue;

        struct slice layout = {letters, sizeof letters};
        if (word_is_in(layout, "dmy tmj dmj jma dma gma"))
            return ORDER_DMY;
        if (word_is_in(layout, "mdy mtj mdj mja mda"))
            return ORDER_MDY;
        if (word_is_in(layout, "ymd jmt jmd amj amd"))
            return ORDER_YMD;
    }
    return ORDER_DETECT;
}

/* ---- Zones ------------------------------------------------------------------------------------------------------- */

static bool zones_differ(struct stated_zone one, struct stated_zone other)
{
    return one.kind != other.kind || one.east != other.east;
}

/* Takes a zone if one starts here, and else a word or a byte. */
static bool take_zone_or_pass(struct slice *text, struct stated_zone *zone)
{
    struct slice start = *text;

    if (!is_ascii_letter(text->bytes[0])) {
        /* A shorter number after a hyphen may just number the column. */
        if (zone_take_offset(text, zone) && start.length - text->length >= strlen("+0100"))
            return true;
        *text = slice_from(start, 1);
        while (is_digit(start.bytes[0]) && text->length > 0 && (is_digit(text->bytes[0]) || text->bytes[0] == '-'))
            *text = slice_from(*text, 1);
        return false;
    }

    struct slice word = name_next_word(text);
    /* In "TimeUTC" and "UTCTime", the case of the letters tells where the zone is. */
    if (word.length > 3 && (slice_starts_with(word, "UTC") || slice_starts_with(word, "GMT"))) {
        *zone = (struct stated_zone){.kind = ZONE_OFFSET};
        return true;
    }
    if (word_is_in(word, "eastern central mountain pacific atlantic alaska european europe") &&
        !slice_starts_with(*text, "/") &&
        word_is_in(name_next_word(&(struct slice){text->bytes, text->length}), "time standard daylight summer")) {
        *zone = (struct stated_zone){.kind = ZONE_LETTERS};
        return true;
    }
    if (is_common_word(word) || !zone_take(&start, zone))
        return false;
    *text = start;
    return true;
}

struct stated_zone zone_in_text(struct slice text)
{
    struct stated_zone found = {0};

    while (text.length > 0) {
        struct stated_zone zone = {0};
        if (!take_zone_or_pass(&text, &zone))
            continue;
        if (zone.kind == ZONE_RULES)
            return zone;
        /* An offset explains an abbreviation next to it, but "CET/CEST" is a zone whose clocks change. */
        if (found.kind == ZONE_UNSTATED || (found.kind == ZONE_LETTERS && zone.kind == ZONE_OFFSET))
            found = zone;
        else if ((found.kind == ZONE_LETTERS || zone.kind != ZONE_LETTERS) &&
                 zones_differ(zone_expand_letters(found), zone_expand_letters(zone)))
            found = (struct stated_zone){.kind = ZONE_UNCLEAR};
    }
    return zone_expand_letters(found);
}

bool hints_at_zone(struct slice text)
{
    const char *bracket = memchr(text.bytes, '(', text.length);
    struct slice inside = slice_from(text, bracket ? (size_t)(bracket + 1 - text.bytes) : text.length);

    if (name_has_word(text, "local localtime lst ldt lt standard daylight summer ortszeit lokal lokalzeit locale"))
        return true;
    /* A place's name has a capital, and a layout such as (HH:mm) has marks. */
    for (size_t i = 0; i < inside.length; i++)
        if (is_digit(inside.bytes[i]) || (inside.bytes[i] != '\0' && strchr(":/.-", inside.bytes[i])))
            return false;
    return inside.length > 0 && inside.bytes[0] >= 'A' && inside.bytes[0] <= 'Z' &&
           heading_read(inside, slice_of("")).stem != 0 && order_in_text(inside) == ORDER_DETECT &&
           !(heading_read(inside, slice_of("")).traits & NAMES_SECONDARY);
}

/* ---- Origins ----------------------------------------------------------------------------------------------------- */

bool origin_in_text(struct slice text, int64_t *origin)
{
    struct time_format format = {.ordering.orders = ORDERS_ALL};
    struct stamp stamp = {0};
    struct moment moment;
    int year = 0;

    while (text.length > 0 && !word_is_in(name_next_word(&text), "since seit"))
        continue;
    while (text.length > 0 && (text.bytes[text.length - 1] == ')' || text.bytes[text.length - 1] == ']'))
        text.length--;
    text = slice_trim(text);
    if (text.length == strlen("2000") && take_digits(&text, text.length, &year))
        stamp_set_date(&stamp, (struct date){year, 1, 1});
    else if (text.length == 0 || stamp_parse(text, &stamp) != TIME_OK)
        return false;
    if (row_moment(&format, &(struct time_cache){0}, &stamp, &moment) != TIME_OK)
        return false;
    *origin = moment.time;
    return true;
}
