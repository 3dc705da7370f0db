/* Weighs the orders of a date by the ranges of its fields, and by which field changes from row to row. */
#include "tools/import/infer/time/order.h"

/* Rows that are this close across midnight belong to one run. */
#define MIDNIGHT_GAP_SECONDS 3600

/* Yearly rows are dated at the start or the end of a month, and step by whole years for good reason. */
static bool may_be_yearly(const struct stamp *stamp, enum date_order order)
{
    struct date date = stamp_date(stamp, order);

    return stamp_is_midnight(stamp) && date_exists(date) &&
           (date.day == 1 || !date_exists((struct date){date.year, date.month, date.day + 1}));
}

static void count_leaps(struct ordering *ordering, const struct stamp *stamp)
{
    const int *last = ordering->last, *now = stamp->fields;
    bool first_moves = now[0] != last[0], third_moves = now[2] != last[2];

    if (!stamp->has_short_year || ordering->seen == 0 || now[1] != last[1] || first_moves == third_moves)
        return;

    unsigned leaping = first_moves ? ORDER_YMD : ORDER_DMY | ORDER_MDY;
    for (size_t i = 0; i < ORDER_COUNT; i++)
        if ((leaping >> i & 1) && may_be_yearly(stamp, 1U << i))
            return;
    for (size_t i = 0; i < ORDER_COUNT; i++)
        ordering->leaps[i] += leaping >> i & 1;
}

/* Rows that run on through midnight pass to the next day, and not to the next month. */
static void count_midnight(struct ordering *ordering, const struct stamp *stamp)
{
    const int *last = ordering->last, *now = stamp->fields;
    int clock = 0, before = ordering->last_clock;

    ordering->last_clock = stamp_clock(stamp, &clock) ? clock : 0;
    if (before - clock < DAY_SECONDS - MIDNIGHT_GAP_SECONDS || now[2] != last[2])
        return;
    /* The orders are numbered by their bits: day first, and then month first. */
    ordering->leaps[0] += now[0] == last[0] && now[1] == last[1] + 1;
    ordering->leaps[1] += now[0] == last[0] + 1 && now[1] == last[1];
}

bool ordering_add(struct ordering *ordering, const struct stamp *stamp)
{
    unsigned valid = order_is_open(stamp) ? stamp_valid_orders(stamp) : 0;

    if (valid == 0)
        return false;
    for (size_t i = 0; i < ORDER_COUNT; i++)
        ordering->misses[i] += !(valid >> i & 1);
    count_leaps(ordering, stamp);
    count_midnight(ordering, stamp);
    memcpy(ordering->last, stamp->fields, sizeof ordering->last);
    ordering->spelled |= stamp->orders;
    ordering->day_first += stamp->is_day_first;
    ordering->seen++;
    return true;
}

static unsigned keep_least(unsigned orders, const size_t counts[ORDER_COUNT])
{
    size_t least = SIZE_MAX;
    unsigned kept = 0;

    for (size_t i = 0; i < ORDER_COUNT; i++)
        if ((orders >> i & 1) && counts[i] <= least) {
            kept = (counts[i] == least ? kept : 0) | 1U << i;
            least = counts[i];
        }
    return kept;
}

unsigned ordering_best(const struct ordering *ordering)
{
    return keep_least(keep_least(ORDERS_ALL, ordering->misses), ordering->leaps);
}
