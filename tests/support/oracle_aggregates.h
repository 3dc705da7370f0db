/* What each aggregate should be for the points of one group and bucket. */
#ifndef TESTS_SUPPORT_ORACLE_AGGREGATES_H
#define TESTS_SUPPORT_ORACLE_AGGREGATES_H

#include "tests/support/oracle.h"

/* An area in value x seconds. */
struct area {
    long double value;
    long double magnitude, seconds; /* which bound its rounding */
    bool overflows;
};

/* Adds the area between two times under the line from one point to a later one. */
void area_add(struct area *area, const struct point *earlier, const struct point *later, long double begin,
              long double end);

/* A point that is not a NaN, and the one before it in its series. */
struct member {
    uint64_t series; /* the tag's id above the metric's */
    int64_t time, earlier_time;
    double value, earlier_value;   /* the second is a NaN for a series' first point */
    int64_t live_from, live_until; /* the selected times of the bucket, but the point's own at an end of the series */
    bool opens;                    /* it is the first of its series in a bucket */
    struct area area;              /* its share of the bucket's */
};

/* A long double holds any sum of doubles or of their squares, and errs far less than the tolerances. */
struct expected {
    long double value, tolerance;
    enum {
        EXPECT_UNDEFINED,
        EXPECT_SAME_BITS,
        EXPECT_NEAR,
        EXPECT_NEAR_ANGLE,      /* in degrees, and within 0 up to 360 */
        EXPECT_ANYTHING,        /* rounding decides whether it is defined */
        EXPECT_NEAR_OR_OVERFLOW /* on the way to the result, a double overflows */
    } kind;
};

/* The members come series by series. `sorted` has their values, by values_sort. */
struct expected aggregate_expected(const char *name, const struct member *members, const double *sorted, size_t count);

/* The value that lies a fraction of the way from one to another. */
struct expected expected_between(double a, double b, long double fraction);

/* The same for angles, the shorter way round. */
struct expected expected_angle_between(double a, double b, long double fraction);

void values_sort(double *values, size_t count);
bool expected_allows(struct expected expected, double actual);

#endif
