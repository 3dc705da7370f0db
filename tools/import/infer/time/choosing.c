/* Chooses among the ways to date a table. */
#include "tools/import/formats/time/row_time.h"
#include "tools/import/infer/time/companions.h"

/* Blanks may cut a time into this many columns on either side of its clock: "Sat, 5 Jun 2021" and "PM UTC 2021". */
#define PIECES_BEFORE 4
#define PIECES_AFTER 3

/* Finding a date's time of day takes a pass over all columns, so it is done for at most this many dates. */
#define DATES_COMPLETED 8

struct choice {
    struct candidate best;
    unsigned rank;
    size_t completed;
};

static void consider(const struct search *search, struct candidate *candidate, struct choice *choice)
{
    if (candidate->precision == PRECISION_NONE)
        return;
    if (choice->completed++ < DATES_COMPLETED || candidate->time.main_count == 0)
        companions_add_clock(search, candidate);

    unsigned rank = candidate_rank(search, candidate);
    if (rank > choice->rank) {
        choice->best = *candidate;
        choice->rank = rank;
    }
}

static bool join_neighbours(const struct search *search, size_t first, size_t count, struct candidate *candidate)
{
    size_t columns[TIME_COLUMNS_MAX];

    for (size_t i = 0; i < count; i++)
        columns[i] = first + i;
    return first + count <= search->grid->width && candidate_join(search, columns, count, candidate);
}

/* In a table that is split at blanks, a date with a month's name lies in pieces around the clock. */
static void gather_pieces(const struct search *search, struct choice *choice)
{
    size_t clock = choice->best.time.columns[0];
    struct candidate candidate;

    for (size_t after = 0; after <= PIECES_AFTER; after++)
        for (size_t before = clock < PIECES_BEFORE ? clock : PIECES_BEFORE; before > 0; before--) {
            struct stamp stamp;
            if (join_neighbours(search, clock - before, before + 1 + after, &candidate) &&
                row_main_stamp(&candidate.time, grid_row(search->grid, search->grid->rows / 2), &stamp) == TIME_OK &&
                !stamp.has_short_year) {
                choice->best = candidate;
                return;
            }
        }
}

static void choose_by_pattern(const struct search *search, struct choice *choice)
{
    size_t most = 1;
    struct candidate candidate;

    for (const char *byte = search->options->time_format; *byte && most < TIME_COLUMNS_MAX; byte++)
        most += *byte == ' ';
    for (size_t count = 1; count <= most && choice->rank == 0; count++)
        for (size_t first = 0; first < search->grid->width; first++)
            if ((search->grid->rows > 0 || (search->headings[first].traits & NAMES_MOMENT)) &&
                join_neighbours(search, first, count, &candidate))
                consider(search, &candidate, choice);
}

static void choose_by_content(const struct search *search, struct choice *choice)
{
    struct candidate candidate;

    for (size_t i = 0; i < (search->listed_count > 0 ? search->listed_count : search->grid->width); i++) {
        candidate_judge(search, search->listed_count > 0 ? search->listed[i] : i, &candidate);
        consider(search, &candidate, choice);
    }
    companions_find_date(search, &candidate);
    /* A column of years is no count of anything. */
    if (candidate.precision != PRECISION_NONE && choice->best.obstacle != OBSTACLE_NONE &&
        time_format_uses(&candidate.time, choice->best.time.columns[0]))
        choice->rank = 0;
    consider(search, &candidate, choice);
    if (choice->rank > 0 && choice->best.time.anchor != ANCHOR_NONE && search->listed_count == 0)
        gather_pieces(search, choice);
}

static size_t first_unused(const struct search *search, const struct time_format *format)
{
    for (size_t i = 0; i < search->listed_count; i++)
        if (!time_format_uses(format, search->listed[i]))
            return search->listed[i];
    return NO_COLUMN;
}

static bool have_same_words(struct slice one, struct slice other)
{
    while (one.length > 0 || other.length > 0)
        if (!slices_are_equal(name_next_word(&one), name_next_word(&other)))
            return false;
    return true;
}

/* In "time, value, time, value" each value has a time of its own, and the first would misdate the rest. */
static void look_for_rival(const struct search *search, struct candidate *candidate)
{
    size_t own = candidate->time.columns[0];
    struct heading heading = search->headings[own];
    struct slice name = search->grid->names[own];
    struct column_sample sample;

    for (size_t column = own + 2; column + 1 < search->grid->width && (heading.traits & NAMES_MOMENT); column++) {
        struct heading other = search->headings[column];
        struct candidate rival;
        size_t differences = 0;

        if (other.traits != heading.traits || other.stem != heading.stem ||
            time_format_uses(&candidate->time, column) || !have_same_words(name, search->grid->names[column]))
            continue;
        candidate_judge(search, column, &rival);
        sample_take(&sample, search->grid, column);
        for (size_t i = 0; i < sample.count; i++) {
            struct slice cell = sample_cell(&sample, i), first = sample.rows[i][own];
            differences += cell.length == first.length && !slices_are_equal(cell, first);
        }
        if (rival.precision != PRECISION_NONE && !rival.is_dateless && sample_mostly(&sample, differences)) {
            candidate->obstacle = OBSTACLE_RIVAL;
            candidate->culprit = column;
            return;
        }
    }
}

/* Takes the columns of --time as the parts of --time-parts. */
static void choose_by_parts(const struct search *search, struct candidate *chosen)
{
    size_t mains = 0;

    while (mains < search->listed_count && search->parts[mains] == PART_MAIN)
        mains++;
    *chosen = (struct candidate){.culprit = search->listed[0]};
    if (mains == 1 && !search->options->time_format)
        candidate_judge(search, search->listed[0], chosen);
    else if (mains > 0)
        candidate_join(search, search->listed, mains, chosen);
    for (size_t i = mains; i < search->listed_count && (mains == 0 || chosen->precision != PRECISION_NONE); i++) {
        companion_add(chosen, search->parts[i], search->listed[i]);
        chosen->time.states_zone |= search->parts[i] == PART_ZONE;
    }
}

void candidate_choose(const struct search *search, struct candidate *chosen)
{
    struct choice choice = {0};
    struct candidate joined;

    if (search->options->time_parts) {
        choose_by_parts(search, chosen);
        return;
    }
    if (!search->options->time_format)
        choose_by_content(search, &choice);
    else if (search->listed_count == 0)
        choose_by_pattern(search, &choice);
    *chosen = choice.best;
    companions_add_marks(search, chosen);
    if (search->listed_count == 0) {
        if (chosen->time.main_count == 1 && chosen->obstacle == OBSTACLE_NONE)
            look_for_rival(search, chosen);
        return;
    }

    size_t unused = first_unused(search, &chosen->time);
    if (unused == NO_COLUMN && (chosen->obstacle == OBSTACLE_NONE || search->listed_count == 1))
        return;
    if (candidate_join(search, search->listed, search->listed_count, &joined)) {
        *chosen = joined;
        companions_add_marks(search, chosen);
    } else if (unused != NO_COLUMN) {
        *chosen = joined;
        chosen->precision = PRECISION_SECOND;
        chosen->obstacle = OBSTACLE_SPELLING;
    }
}
