/* Finds the columns that hold AM or PM, and the zone. */
#include "tools/import/formats/time/count.h"
#include "tools/import/formats/time/row_time.h"
#include "tools/import/infer/time/companions.h"

bool holds_zone(struct heading heading, const struct column_sample *sample)
{
    uint32_t traits = heading.traits;
    bool is_offset = traits & NAMES_OFFSET;
    struct count number;

    if (!(traits & NAMES_ZONE) || sample->count == 0)
        return false;
    if (!(traits & (NAMES_UTC | NAMES_TIME_ZONE)) && (is_offset || !(traits & NAMES_TIME)))
        return spells_zones(sample);
    /* "tz" may follow "tx" and "ty". */
    if (heading.stem != 0 || ((traits & NAMES_TERSELY) && !is_offset))
        return sample_mostly(sample, count_zones(sample));
    /* A zone that cannot be read is still one, and its rows ask for --tz. */
    return sample_fits(sample, PART_ZONE) ||
           (!count_parse(sample_cell(sample, 0), &number) && !word_is_in(sample_cell(sample, 0), ZONE_ABSENT_WORDS));
}

/* Under a name such as "shift" or "pollutant", PM is no part of the time. With none, the clock must not pass 12. */
static bool holds_meridiem(const struct search *search, const struct candidate *candidate, size_t column)
{
    struct column_sample sample;

    sample_take(&sample, search->grid, column);
    if (sample.count == 0 || !sample_fits(&sample, PART_MERIDIEM))
        return false;
    if ((search->headings[column].traits & NAMES_MERIDIEM) ||
        (search->listed_count > 0 && search_allows(search, column)))
        return true;
    if (search->headings[column].stem != 0)
        return false;
    for (size_t i = 0; i < sample.count; i++) {
        struct stamp stamp;
        if (row_stamp(&candidate->time, sample.rows[i], &stamp) == TIME_OK &&
            (stamp.hour > 12 || stamp.meridiem != 0 || sample_cell(&sample, i).length == 1))
            return false;
    }
    return true;
}

void companions_add_marks(const struct search *search, struct candidate *candidate)
{
    const struct time_format *format = &candidate->time;
    bool may_take_unlisted = search->listed_count == 0 || !search->options->zone;
    struct column_sample sample;

    if (format->column_count == 0 || candidate->obstacle != OBSTACLE_NONE)
        return;
    for (size_t column = 0; column < search->grid->width && candidate->precision > PRECISION_DAY; column++)
        if ((column == last_column(candidate) + 1 || (search->headings[column].traits & NAMES_MERIDIEM) ||
             (search->listed_count > 0 && search_allows(search, column))) &&
            !time_format_uses(format, column) && !format->states_zone && holds_meridiem(search, candidate, column)) {
            companion_add(candidate, PART_MERIDIEM, column);
            break;
        }
    for (size_t column = 0; column < search->grid->width; column++) {
        struct heading heading = search->headings[column];
        bool is_listed = search->listed_count > 0 && search_allows(search, column);
        bool is_next = heading.is_blank && column == last_column(candidate) + 1;

        if (time_format_uses(format, column) ||
            !(is_listed || (may_take_unlisted && !candidate->is_zoned && (is_next || (heading.traits & NAMES_ZONE)))))
            continue;
        sample_take(&sample, search->grid, column);
        if (is_listed ? sample_fits(&sample, PART_ZONE)
            : is_next ? spells_zones(&sample)
                      : holds_zone(heading, &sample)) {
            companion_add(candidate, PART_ZONE, column);
            candidate->time.states_zone = true;
            return;
        }
    }
}
