/* Arithmetic on the Gregorian calendar. Days count from 1970-01-01, and months from January 1970. */
#ifndef ENGINE_UTIL_CIVIL_H
#define ENGINE_UTIL_CIVIL_H

#include <stdint.h>

/* PromQL's functions of the calendar run on the GPU too. */
#ifdef __CUDACC__
#define CIVIL_INLINE static inline __host__ __device__
#else
#define CIVIL_INLINE static inline
#endif

#define MINUTE_SECONDS INT64_C(60)
#define HOUR_SECONDS (60 * MINUTE_SECONDS)
#define DAY_SECONDS (24 * HOUR_SECONDS)
#define WEEK_DAYS 7
#define YEAR_MONTHS 12
/* 1970-01-01 was a Thursday. */
#define FIRST_SUNDAY 3
#define FIRST_MONDAY 4
/* Dates and weekdays repeat every 400 years. */
#define CYCLE_DAYS INT64_C(146097)
#define CYCLE_MONTHS INT64_C(4800)

/* Both round towards minus infinity, and take a positive divisor. */
CIVIL_INLINE int64_t floor_divide(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

CIVIL_INLINE int64_t floor_remainder(int64_t value, int64_t divisor)
{
    return value % divisor + (value % divisor < 0 ? divisor : 0);
}

CIVIL_INLINE int64_t leap_years_through(int64_t year)
{
    return floor_divide(year, 4) - floor_divide(year, 100) + floor_divide(year, 400);
}

CIVIL_INLINE int64_t month_first_day(int64_t month)
{
    static const int16_t days_before[YEAR_MONTHS] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
    int64_t years = floor_divide(month, YEAR_MONTHS), within = floor_remainder(month, YEAR_MONTHS);

    /* A year's own leap day counts from March on. */
    return 365 * years + days_before[within] + leap_years_through(1969 + years + (within >= 2)) -
           leap_years_through(1969);
}

CIVIL_INLINE int64_t month_of_day(int64_t day)
{
    /* Months of the mean length stray from the real ones by a few days at most. */
    int64_t month = floor_divide(day * CYCLE_MONTHS, CYCLE_DAYS) + 1;

    while (month_first_day(month) > day)
        month--;
    return month;
}

#endif
