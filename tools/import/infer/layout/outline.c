/* Finds the first rows that look like data, and then the best header above them. No row that looks like data is ever
 * taken for a preamble. */
#include "tools/import/infer/layout/outline.h"

#include "tools/import/formats/cell.h"
#include "tools/import/infer/time/heading.h"
#include "tools/text/scan.h"

#include <inttypes.h>
#include <stdlib.h>

/* A preamble has a time and a number in a row now and then, but not in so many rows alike. */
#define TIMED_RUN 3
/* Rows of bare numbers may also be a calibration table, so it takes more of them. */
#define UNTIMED_RUN 32
/* The most rows that a header has: names, units, kinds of processing, serial numbers and the like. */
#define HEADING_ROWS_MAX 12

struct rows {
    struct splitter *splitter;
    struct shape *items; /* without the blank ones */
    size_t count, capacity;
    const char *time_columns; /* from --time, or NULL */
    size_t typical;           /* the first of the best run, or NO_COLUMN */
};

static bool is_data(const struct shape *shape)
{
    return !shape->is_comment && shape->times + shape->numbers > 1;
}

static bool is_like(const struct shape *shape, const struct shape *typical)
{
    if (shape->is_comment || shape->anchor != typical->anchor)
        return false;
    if (typical->anchor != NO_COLUMN)
        return shape->numbers > 0 || (typical->numbers == 0 && shape->count == typical->count);
    return shape->count == typical->count && shape->first_number == typical->first_number &&
           2 * shape->numbers >= typical->numbers && !(shape->names_time && !typical->names_time);
}

/* Rows with a time alone, or a number alone, are data if nothing better is. */
static size_t run_weight(const struct shape *first, size_t length)
{
    size_t legible = first->times + first->numbers;

    return first->is_comment || first->count < 2 ? 0 : length * (is_data(first) ? 2 * first->count : legible);
}

static bool rows_add(struct rows *rows, struct shape shape)
{
    if (rows->count == rows->capacity) {
        struct shape *items = realloc(rows->items, 2 * (rows->count + UNTIMED_RUN) * sizeof *items);
        if (!items)
            return false;
        rows->items = items;
        rows->capacity = 2 * (rows->count + UNTIMED_RUN);
    }
    rows->items[rows->count++] = shape;
    return true;
}

/* Reads rows until a run of them is surely data. If none is, it takes the run with the greatest weight. */
static import_status rows_read(struct rows *rows, struct problem *problem)
{
    struct splitter *splitter = rows->splitter;
    size_t run = 0, best = 0;

    for (size_t at = splitter->at;; at = splitter->at) {
        enum split split = splitter_next(splitter);
        if (split == SPLIT_END || split == SPLIT_OPEN)
            return IMPORT_OK;
        if (split == SPLIT_WIDE)
            return PROBLEM(problem, IMPORT_BAD_FILE, "%s", split_fault(split));

        struct shape shape = shape_of(splitter, at);
        if (split != SPLIT_NO_MEMORY && shape.is_blank)
            continue;
        if (split == SPLIT_NO_MEMORY || !rows_add(rows, shape))
            return PROBLEM_NO_MEMORY(problem);
        if (!is_like(&shape, &rows->items[run]) || shape.count != rows->items[run].count)
            run = rows->count - 1;

        const struct shape *first = &rows->items[run], *above = first - (run > 0);
        size_t length = rows->count - run, weight = run_weight(first, length);
        bool headed = shape_is_heading(above) && above->names_time && above->count == first->count;
        bool sure =
            is_data(first) && (first->anchor == NO_COLUMN ? length >= UNTIMED_RUN
                                                          : first->numbers > 0 && (length >= TIMED_RUN || headed));
        if (sure || (weight > 0 && weight >= best)) {
            best = weight;
            rows->typical = run;
        }
        if (sure)
            return IMPORT_OK;
    }
}

bool looks_like_unit(struct slice cell)
{
    static const char units[] =
        "s ms sec min h hr m mm cm km ft m/s km/h kg g V mV A mA W kW Wh kWh Hz Pa hPa kPa bar "
        "mbar psi K C F deg degC degF ppm ppb lux TS RN smp avg tot counter analog UTC unit units";

    return cell.bytes[0] == '[' || cell.bytes[0] == '(' || cell.bytes[0] == '%' ||
           slice_starts_with(cell, "\xc2\xb0") || word_is_in(cell, units) || name_has_word(cell, "yyyy");
}

/* Whether a list of columns begins with this name. */
static bool is_listed_first(const char *list, struct slice name)
{
    return list && name.length > 0 && !cell_is_number(name) && strlen(list) >= name.length &&
           memcmp(list, name.bytes, name.length) == 0 && (list[name.length] == '\0' || list[name.length] == ',');
}

/* Scores a row as a header. A good one has many distinct names that are not units, and names the time's column. */
static long heading_score(const struct rows *rows, const struct shape *shape, const struct shape *typical)
{
    const struct splitter *splitter = rows->splitter;
    struct name_index seen = {0};
    long score = 0, width = (long)typical->count;
    uint32_t number = 0;

    shape_load(rows->splitter, shape);
    for (size_t i = 0; i < splitter->count && i < typical->count; i++) {
        struct slice cell = slice_trim(splitter->fields[i]);
        uint32_t known = seen.count;
        if (cell.length > 0 && name_index_add(&seen, cell, &number) && seen.count > known)
            score += looks_like_unit(cell) || cell_is_number(cell) ? 1 : 4;
        score += is_listed_first(rows->time_columns, cell) ? 8 * width : 0;
        if (cell.length > 0 && (i == typical->anchor || (i == 0 && typical->anchor == NO_COLUMN)) && names_time(cell))
            score += looks_like_unit(cell) ? 0 : 2 + width;
    }
    name_index_free(&seen);
    return score - (shape->extent > typical->count && splitter->delimiter != DELIMITER_BLANKS ? 2 * width : 0);
}

/* A title or a comment may hold the delimiter too. */
static bool may_head(const struct rows *rows, const struct shape *shape, const struct shape *typical)
{
    if (!shape_is_heading(shape) || 2 * shape->count < typical->extent)
        return false;
    shape_load(rows->splitter, shape);
    struct slice rest = rows->splitter->raw;
    if (shape->is_comment && word_is_in(name_next_word(&rest), "group datatype default"))
        return false;
    if (shape->is_comment && rows->splitter->delimiter != DELIMITER_BLANKS && shape->count < typical->extent)
        return false;
    /* Between blanks, one name may stand over a date and its time of day. */
    if (shape->is_comment || rows->splitter->delimiter == DELIMITER_BLANKS)
        return shape->names_time || shape->count == typical->count || heads_values_only(shape, typical) ||
               (!shape->is_comment && shape->numbers == 0 && typical->times == 2 && shape->count + 1 == typical->count);
    return shape->names_time || shape->count + 1 >= typical->extent;
}

/* Whether a row of words repeats a name of the data's, and so is a bad row rather than one of units. */
static bool shares_word(const struct rows *rows, const struct shape *shape, const struct shape *typical)
{
    struct buffer word = {0};
    size_t column = 0;

    shape_load(rows->splitter, typical);
    while (column < rows->splitter->count && (rows->splitter->fields[column].length == 0 || column == typical->anchor ||
                                              cell_is_number(rows->splitter->fields[column])))
        column++;
    if (column < rows->splitter->count)
        buffer_add(&word, rows->splitter->fields[column].bytes, rows->splitter->fields[column].length);
    shape_load(rows->splitter, shape);

    struct slice over_time =
        typical->anchor < rows->splitter->count ? rows->splitter->fields[typical->anchor] : slice_of("");
    bool heads_time = typical->anchor == NO_COLUMN
                          ? shape->names_time
                          : over_time.length > 0 && (looks_like_unit(over_time) || names_time(over_time));
    bool shared = !heads_time && word.length > 0 && column < rows->splitter->count &&
                  !cell_is_missing(slice_of(buffer_text(&word))) &&
                  slice_is_word(rows->splitter->fields[column], buffer_text(&word));
    buffer_free(&word);
    return shared;
}

/* Gives the header's index, or `first` if there is none. */
static size_t header_choose(const struct rows *rows, size_t first, const struct shape *typical)
{
    size_t header = first, tried = 0;
    bool is_adjacent = true;
    long best = 0;

    for (size_t i = first; i-- > 0 && tried < HEADING_ROWS_MAX;) {
        const struct shape *shape = &rows->items[i];
        /* Only a plain name for the time makes a header of a row that something else parts from the data. */
        bool is_placed = is_adjacent || (shape->names_time && !shape->is_comment);
        is_adjacent &= shape->is_comment || (shape->count > 1 && 2 * shape->count >= typical->extent);
        if (!is_placed || !may_head(rows, shape, typical) || shares_word(rows, shape, typical)) {
            /* Past a row that is no heading, a better one would belong to something else. */
            if (header < first && !shape->is_comment && !shape_is_heading(shape) && rows->items[header].names_time)
                break;
            continue;
        }

        long score = heading_score(rows, shape, typical);
        tried += shape->numbers == 0;
        if (score > best) {
            best = score;
            header = i;
        }
    }
    return header;
}

static bool starts_as_time(const struct rows *rows, const struct shape *shape, const struct shape *typical)
{
    shape_load(rows->splitter, shape);
    return typical->anchor < rows->splitter->count && count_digits(rows->splitter->fields[typical->anchor]) >= 2;
}

static void below_header(struct outline *outline, const struct rows *rows, size_t from, size_t first)
{
    outline->data = outline->header.end;
    for (size_t i = from; i < first && i < from + HEADING_ROWS_MAX; i++) {
        const struct shape *shape = &rows->items[i];
        /* As in "S/N,,4711", a word stands where the data has its row numbers or nothing, and no number up to the time.
         */
        bool is_labelled =
            outline->typical.anchor > 0 &&
            (outline->typical.first_number == 0 || (outline->typical.is_indented && !shape->is_indented)) &&
            shape->words > 0 && shape->first_number > outline->typical.anchor;
        bool describes =
            shape->times == 0 && shape->count > 1 &&
            (shape->numbers == 0 || is_labelled || shape->words > 2 * shape->numbers + outline->typical.words);
        if (!describes || starts_as_time(rows, shape, &outline->typical) || shares_word(rows, shape, &outline->typical))
            break;
        outline->units = i == from ? *shape : outline->units;
        outline->data = shape->end;
    }
}

/* Without a header, rows above the first good one are bad ones if they resemble it in their time, width or words. */
static size_t headless_start(const struct rows *rows, size_t first, const struct shape *typical)
{
    size_t start = first;

    for (size_t i = first; i-- > 0;) {
        const struct shape *shape = &rows->items[i];
        if (!shape->is_comment && shape->extent > 1 &&
            ((shape->anchor == typical->anchor && shape->anchor != NO_COLUMN) ||
             (start == i + 1 && shape->count == typical->count && shape->extent + 1 >= typical->extent) ||
             shares_word(rows, shape, typical)))
            start = i;
    }
    return start;
}

static import_status header_seek(struct outline *outline, struct splitter *splitter, uint64_t line,
                                 struct problem *problem)
{
    struct slice text = splitter->block.text;
    size_t at = 0;

    for (uint64_t i = 1; i < line && at < text.length; i++) {
        const char *end = memchr(text.bytes + at, '\n', text.length - at);
        at = end ? (size_t)(end - text.bytes) + 1 : text.length;
    }
    splitter_seek(splitter, at);
    if (splitter_next(splitter) != SPLIT_ROW || splitter->count < 2)
        return PROBLEM(problem, IMPORT_BAD_FILE,
                       "line %" PRIu64 " names no columns, or is not in the first MiB; check --header-line and "
                       "--delimiter",
                       line);
    outline->has_header = true;
    outline->header = shape_of(splitter, at);
    outline->preamble_rows = line - 1;
    return IMPORT_OK;
}

/* If the sample has no data, the first row that could be a header is taken as the header. */
static void outline_of_words(struct outline *outline, const struct rows *rows, bool detect_header)
{
    for (size_t i = 0; detect_header && !outline->has_header && i < rows->count; i++)
        if (shape_is_heading(&rows->items[i]) && rows->items[i].names_time) {
            outline->has_header = true;
            outline->header = rows->items[i];
            outline->preamble_rows = i;
        }
    outline->data = outline->header.end;
}

static void outline_of_data(struct outline *outline, const struct rows *rows, bool detect_header)
{
    size_t first = 0;

    while (first < rows->typical && !is_like(&rows->items[first], &rows->items[rows->typical]))
        first++;
    outline->typical = rows->items[rows->typical];

    size_t header = detect_header ? header_choose(rows, first, &outline->typical) : first;
    if (header < first) {
        outline->has_header = true;
        outline->header = rows->items[header];
        outline->preamble_rows = header;
        if (header > 0 && rows->items[header - 1].end == outline->header.at)
            outline->above = rows->items[header - 1];
    }
    if (outline->has_header) {
        below_header(outline, rows, header < first ? header + 1 : 0, first);
    } else {
        outline->preamble_rows = headless_start(rows, first, &outline->typical);
        outline->data = rows->items[outline->preamble_rows].at;
    }
}

import_status outline_find(struct outline *outline, struct splitter *splitter, uint64_t header_line,
                           const char *time_columns, struct problem *problem)
{
    struct rows rows = {.splitter = splitter, .time_columns = time_columns, .typical = NO_COLUMN};
    import_status status = IMPORT_OK;

    *outline = (struct outline){.units.is_blank = true};
    if (header_line != 0 && header_line != HEADER_NONE)
        status = header_seek(outline, splitter, header_line, problem);
    if (status == IMPORT_OK)
        status = rows_read(&rows, problem);
    if (status == IMPORT_OK && rows.typical == NO_COLUMN)
        outline_of_words(outline, &rows, header_line == 0);
    else if (status == IMPORT_OK)
        outline_of_data(outline, &rows, header_line == 0);
    free(rows.items);
    return status;
}
