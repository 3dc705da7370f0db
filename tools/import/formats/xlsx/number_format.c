/* Classifies number formats as ECMA-376 defines them, and turns days into ISO 8601. */
#include "tools/import/formats/xlsx/number_format.h"

#include "engine/util/civil.h"
#include "tools/text/scan.h"

#include <ctype.h>
#include <math.h>
#include <time.h>

#define SECOND_MILLISECONDS 1000
#define DAY_MILLISECONDS (DAY_SECONDS * SECOND_MILLISECONDS)

/* The number of 1970-01-01 in each of the two systems. */
#define EPOCH_DAYS_1900 25569
#define EPOCH_DAYS_1904 24107

/* 10000-01-01, which no spreadsheet reaches. */
#define DAYS_END 2958466

/* A column of clock times that are sums may run on for days. A number beyond a year is a date whose day is not shown.
 */
#define CLOCK_DAYS_MAX 366

/* The formats from 27 to 36 and from 50 on are those of East Asia and Thailand. */
enum format_kind format_kind_of_id(unsigned long id)
{
    static const struct {
        unsigned first, last;
        enum format_kind kind;
    } ranges[] = {{14, 17, FORMAT_DATE},  {18, 21, FORMAT_CLOCK}, {22, 22, FORMAT_DATE},    {27, 31, FORMAT_DATE},
                  {32, 33, FORMAT_CLOCK}, {34, 36, FORMAT_DATE},  {45, 45, FORMAT_CLOCK},   {46, 46, FORMAT_ELAPSED},
                  {47, 47, FORMAT_CLOCK}, {50, 58, FORMAT_DATE},  {71, 74, FORMAT_DATE},    {75, 76, FORMAT_CLOCK},
                  {77, 77, FORMAT_DATE},  {78, 78, FORMAT_CLOCK}, {79, 79, FORMAT_ELAPSED}, {80, 80, FORMAT_CLOCK},
                  {81, 81, FORMAT_DATE}};

    for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++)
        if (id >= ranges[i].first && id <= ranges[i].last)
            return ranges[i].kind;
    return FORMAT_NUMBER;
}

/* Only the first section counts. A digit's place before any field of a time shows a number with a unit, as in 0.0 mm.
 */
enum format_kind format_kind_of_code(const char *code)
{
    bool has_day = false, has_m = false, has_clock = false;

    for (; *code && *code != ';'; code += *code != '\0') {
        char letter = (char)tolower((unsigned char)*code);
        size_t inside = letter == '[' ? strspn(code + 1, "hHmMsS") : 0;

        if (inside > 0 && code[1 + inside] == ']')
            return FORMAT_ELAPSED;
        if ((strchr("0#?", letter) || strncasecmp(code, "General", strlen("General")) == 0) && !has_day && !has_m &&
            !has_clock)
            return FORMAT_NUMBER;
        if (letter == '"' || letter == '[')
            code = strchrnul(code + 1, letter == '"' ? '"' : ']');
        else if (strchr("\\_*", letter))
            code++;
        has_day |= letter == 'y' || letter == 'd';
        has_m |= letter == 'm';
        has_clock |= letter == 'h' || letter == 's';
    }
    return has_day || (has_m && !has_clock) ? FORMAT_DATE : has_clock ? FORMAT_CLOCK : FORMAT_NUMBER;
}

/* Days are counted from 1899-12-30, as in LibreOffice. Excel's first two months of 1900 are one day later. */
bool cell_time_of_days(double days, enum format_kind kind, bool counts_from_1904, struct cell_time *time)
{
    if (kind == FORMAT_NUMBER || !(fabs(days) < DAYS_END) || (days < 0 && kind != FORMAT_DATE))
        return false;
    time->has_date = kind == FORMAT_DATE ? days >= 1 || days < 0 : kind == FORMAT_CLOCK && days > CLOCK_DAYS_MAX;
    time->milliseconds = llround(days * DAY_MILLISECONDS);
    if (time->has_date)
        time->milliseconds -= (counts_from_1904 ? EPOCH_DAYS_1904 : EPOCH_DAYS_1900) * DAY_MILLISECONDS;
    return true;
}

/* Some programs put day 0 or day 1 before a time of day. */
bool cell_time_of_text(struct slice text, struct cell_time *time)
{
    int year = 0, month = 1, day = 1, hour = 0, minute = 0;
    struct decimal second = {0};
    struct slice rest = text;
    bool has_date = take_digits(&rest, strlen("2024"), &year) && take(&rest, '-') && take_digits(&rest, 2, &month) &&
                    take(&rest, '-') && take_digits(&rest, 2, &day);

    rest = has_date ? rest : text;
    (void)take(&rest, 'T');
    if ((rest.length > 0 || !has_date) &&
        !(take_digits(&rest, 2, &hour) && take(&rest, ':') && take_digits(&rest, 2, &minute) && take(&rest, ':') &&
          take_decimal(&rest, &second) && rest.length == 0 && second.whole < MINUTE_SECONDS))
        return false;

    struct tm date = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
    time->has_date = has_date && !slice_starts_with(text, "1899-12-3");
    int64_t seconds =
        (time->has_date ? timegm(&date) : 0) + hour * HOUR_SECONDS + minute * MINUTE_SECONDS + (int64_t)second.whole;
    time->milliseconds = seconds * SECOND_MILLISECONDS + (second.billionths + UNIT_MS / 2) / UNIT_MS;
    return date.tm_mon == month - 1;
}

bool cell_time_is_midnight(struct cell_time time)
{
    return time.milliseconds % DAY_MILLISECONDS == 0;
}

void cell_time_write(struct buffer *out, struct cell_time time, bool with_midnight)
{
    int64_t clock = time.has_date ? floor_remainder(time.milliseconds, DAY_MILLISECONDS) : time.milliseconds;
    int64_t seconds = clock / SECOND_MILLISECONDS;

    if (time.has_date) {
        struct tm date;
        gmtime_r(&(time_t){(time.milliseconds - clock) / SECOND_MILLISECONDS}, &date);
        buffer_add_format(out, "%04d-%02d-%02d", date.tm_year + 1900, date.tm_mon + 1, date.tm_mday);
        if (clock == 0 && !with_midnight)
            return;
        buffer_add_byte(out, ' ');
    }
    buffer_add_format(out, "%02d:%02d:%02d", (int)(seconds / HOUR_SECONDS),
                      (int)(seconds % HOUR_SECONDS / MINUTE_SECONDS), (int)(seconds % MINUTE_SECONDS));
    if (clock % SECOND_MILLISECONDS != 0)
        buffer_add_format(out, ".%03d", (int)(clock % SECOND_MILLISECONDS));
}
