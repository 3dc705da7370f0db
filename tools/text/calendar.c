/* Converts between dates and days. */
#include "tools/text/calendar.h"

/* The calendar is counted from 1 March of year 0, which puts each leap day last in its year. */
#define DAYS_BEFORE_EPOCH 719468

bool date_exists(struct date date)
{
    static const int month_days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool leap = date.year % 4 == 0 && (date.year % 100 != 0 || date.year % 400 == 0);

    return date.month >= 1 && date.month <= 12 && date.day >= 1 &&
           date.day <= month_days[date.month - 1] + (leap && date.month == 2);
}

static int days_before_year(int year)
{
    return year * 365 + year / 4 - year / 100 + year / 400;
}

/* From March, every five months have 153 days. */
static int days_before_month(int months_since_march)
{
    return (153 * months_since_march + 2) / 5;
}

int64_t date_to_days(struct date date)
{
    return days_before_year(date.year - (date.month <= 2)) + days_before_month((date.month + 9) % 12) + date.day - 1 -
           DAYS_BEFORE_EPOCH;
}

struct date date_from_days(int64_t epoch_days)
{
    int days = (int)epoch_days + DAYS_BEFORE_EPOCH;
    int year = days * 400 / DAYS_IN_400_YEARS + 1;

    while (days_before_year(year) > days)
        year--;
    days -= days_before_year(year);

    int months = (5 * days + 2) / 153;
    int month = (months + 2) % 12 + 1;
    return (struct date){year + (month <= 2), month, days - days_before_month(months) + 1};
}
