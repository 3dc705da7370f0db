/* The operators and the functions that take each value alone, and the operations that only move values. For host and
 * device. */
#ifndef QUERY_PROMQL_OPS_VALUES_H
#define QUERY_PROMQL_OPS_VALUES_H

#include "engine/util/civil.h"
#include "query/promql/ops/operation.h"

#define PI 3.14159265358979323846
/* About 30 million years, within which the calendar's arithmetic cannot overflow. */
#define LATEST_SECONDS 1e15

CODEC_INLINE double calendar_apply(enum function function, double seconds)
{
    if (!(fabs(seconds) < LATEST_SECONDS))
        return NAN;
    const int64_t time = (int64_t)seconds, day = floor_divide(time, DAY_SECONDS), month = month_of_day(day);
    const int64_t within_year = floor_remainder(month, YEAR_MONTHS);

    switch (function) {
    case FUNCTION_MINUTE:
        return (double)floor_remainder(floor_divide(time, MINUTE_SECONDS), 60);
    case FUNCTION_HOUR:
        return (double)floor_remainder(floor_divide(time, HOUR_SECONDS), 24);
    case FUNCTION_DAY_OF_WEEK:
        return (double)floor_remainder(day - FIRST_SUNDAY, WEEK_DAYS);
    case FUNCTION_DAY_OF_MONTH:
        return (double)(day - month_first_day(month) + 1);
    case FUNCTION_DAY_OF_YEAR:
        return (double)(day - month_first_day(month - within_year) + 1);
    case FUNCTION_DAYS_IN_MONTH:
        return (double)(month_first_day(month + 1) - month_first_day(month));
    default:
        return (double)(function == FUNCTION_MONTH ? within_year + 1 : 1970 + floor_divide(month, YEAR_MONTHS));
    }
}

/* Unlike fmax, it gives a NaN if either is one, unless the other is +Inf. */
CODEC_INLINE double greater_of(double a, double b)
{
    if (a == INFINITY || b == INFINITY)
        return INFINITY;
    return isnan(a) || isnan(b) ? NAN : a > b || (a == b && !signbit(a)) ? a : b;
}

CODEC_INLINE double lesser_of(double a, double b)
{
    return -greater_of(-a, -b);
}

/* The functions of C's library that PromQL has under the same or nearly the same name. */
#define LIBRARY_CASE(name, call)                                                                                       \
    case FUNCTION_##name:                                                                                              \
        return call(a)

CODEC_INLINE double function_apply(enum function function, double a, double b, double c)
{
    switch (function) {
        LIBRARY_CASE(ABS, fabs);
        LIBRARY_CASE(CEIL, ceil);
        LIBRARY_CASE(FLOOR, floor);
        LIBRARY_CASE(SQRT, sqrt);
        LIBRARY_CASE(EXP, exp);
        LIBRARY_CASE(LN, log);
        LIBRARY_CASE(LOG2, log2);
        LIBRARY_CASE(LOG10, log10);
        LIBRARY_CASE(SIN, sin);
        LIBRARY_CASE(COS, cos);
        LIBRARY_CASE(TAN, tan);
        LIBRARY_CASE(ASIN, asin);
        LIBRARY_CASE(ACOS, acos);
        LIBRARY_CASE(ATAN, atan);
        LIBRARY_CASE(SINH, sinh);
        LIBRARY_CASE(COSH, cosh);
        LIBRARY_CASE(TANH, tanh);
        LIBRARY_CASE(ASINH, asinh);
        LIBRARY_CASE(ACOSH, acosh);
        LIBRARY_CASE(ATANH, atanh);
    case FUNCTION_ADD:
        return a + b;
    case FUNCTION_SUBTRACT:
        return a - b;
    case FUNCTION_MULTIPLY:
        return a * b;
    case FUNCTION_DIVIDE:
        return a / b;
    case FUNCTION_MODULO:
        return fmod(a, b);
    case FUNCTION_POWER:
        return pow(a, b);
    case FUNCTION_ATAN2:
        return atan2(a, b);
    case FUNCTION_NEGATE:
        return -a;
    case FUNCTION_ROUND:
        return is_absent(b) ? floor(a + 0.5) : floor(a * (1 / b) + 0.5) / (1 / b);
    case FUNCTION_SGN:
        return a < 0 ? -1 : a > 0 ? 1 : a;
    case FUNCTION_CLAMP:
        return greater_of(b, lesser_of(c, a));
    case FUNCTION_CLAMP_MIN:
        return greater_of(b, a);
    case FUNCTION_CLAMP_MAX:
        return lesser_of(b, a);
    case FUNCTION_DEG:
        return a * 180 / PI;
    case FUNCTION_RAD:
        return a * PI / 180;
    default:
        return calendar_apply(function, a);
    }
}

CODEC_INLINE bool function_compares(enum function function)
{
    return function >= FUNCTION_EQUAL && function <= FUNCTION_GREATER_OR_EQUAL;
}

CODEC_INLINE bool comparison_holds(enum function function, double a, double b)
{
    if (function == FUNCTION_EQUAL || function == FUNCTION_NOT_EQUAL)
        return (a == b) == (function == FUNCTION_EQUAL);
    if (function == FUNCTION_LESS || function == FUNCTION_LESS_OR_EQUAL)
        return function == FUNCTION_LESS ? a < b : a <= b;
    return function == FUNCTION_GREATER ? a > b : a >= b;
}

/* A comparison that filters keeps the value of `a`, whichever side that is. */
CODEC_INLINE double map_value(const struct operation *operation, uint32_t row, uint32_t step)
{
    const enum function function = operation->function;
    const double a = operand_at(operation, &operation->a, row, step),
                 b = operand_at(operation, &operation->b, row, step);

    if (function == FUNCTION_ABSENT || function == FUNCTION_OF_NATIVE_HISTOGRAMS)
        return function == FUNCTION_ABSENT && is_absent(a) ? 1 : absent();
    if (is_absent(a) || (function <= FUNCTION_AND && is_absent(b)) || (function == FUNCTION_UNLESS && !is_absent(b)))
        return absent();
    if (function == FUNCTION_FORBID_TWO ? a > 1 && !is_absent(b) : function == FUNCTION_TOPK && !(a < 0x1p63))
        fault_note(operation, row);
    if (function == FUNCTION_AND || function == FUNCTION_UNLESS || function > FUNCTION_YEAR)
        return a;

    const double left = operation->swapped ? b : a, right = operation->swapped ? a : b;
    if (function_compares(function)) {
        bool holds = comparison_holds(function, left, right);
        return operation->returns_bool ? holds : holds ? a : absent();
    }
    if (function == FUNCTION_TIMESTAMP)
        return seconds_of(steps_at(&operation->steps, step));
    const double c = operand_at(operation, &operation->c, row, step), result = function_apply(function, left, right, c);
    return function == FUNCTION_CLAMP && c < b ? absent() : isnan(result) ? bits_double(NAN_BITS) : result;
}

/* With FUNCTION_TOPK it only checks that aggregation's parameter. */
CODEC_INLINE void map_item(const struct operation *operation, uint32_t row, uint32_t step)
{
    operation->out[cell_at(operation, row, step)] = map_value(operation, row, step);
}

CODEC_INLINE void fill_item(const struct operation *operation, uint32_t row, uint32_t step)
{
    operation->out[cell_at(operation, row, step)] =
        operation->function == FUNCTION_TIME ? seconds_of(steps_at(&operation->steps, step)) : operation->number;
}

CODEC_INLINE void paste_item(const struct operation *operation, uint32_t row, uint32_t step)
{
    operation->out[(size_t)row * operation->out_steps + step] = operand_at(operation, &operation->a, row, step);
}

/* Marks the rows that have a value. An item is a whole row. */
CODEC_INLINE void mark_item(const struct operation *operation, uint32_t row, uint32_t column)
{
    while (column < operation->steps.count && is_absent(operand_at(operation, &operation->a, row, column)))
        column++;
    operation->marks[row] = column < operation->steps.count;
}

/* Turns a row of a subquery's matrix into samples, in its place. An item is a whole row. */
CODEC_INLINE void samples_item(const struct operation *operation, uint32_t row, uint32_t column)
{
    const struct samples *samples = &operation->samples;
    uint32_t end = samples->begins[row] = (uint32_t)cell_at(operation, row, 0);

    for (; column < operation->steps.count; column++) {
        double value = samples->values[cell_at(operation, row, column)];
        samples->times[end] = steps_at(&operation->steps, column);
        samples->values[end] = value;
        end += !is_absent(value);
    }
    samples->ends[row] = end;
}

#endif
