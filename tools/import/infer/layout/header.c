/* Counts the fields of the first rows, and lines the header's up with them. */
#include "tools/import/infer/layout/header.h"
#include "tools/import/formats/time/spelling.h"
#include "tools/import/infer/layout/alignment.h"
#include "tools/import/infer/time/heading.h"

/* Enough to show the gutters. */
#define ALIGNED_ROWS 256

/* Spreadsheets leave the empty cells at the ends of rows out for so many rows at a time. */
#define SPREADSHEET_ROWS 16

struct row_size {
    size_t count, extent; /* as in struct shape */
};

/* The sample's rows of data. */
struct measure {
    struct slice lines[ALIGNED_ROWS]; /* the first of them */
    struct buffer sizes;              /* a struct row_size for each */
    size_t rows;
};

static void measure_take(struct measure *measure, const struct outline *outline, struct splitter *splitter)
{
    size_t anchor = outline->typical.anchor != NO_COLUMN ? outline->typical.anchor : outline->typical.first_number;

    splitter_seek(splitter, outline->data);
    for (size_t at = splitter->at; !measure->sizes.failed; at = splitter->at) {
        enum split split = splitter_next(splitter);
        size_t extent = splitter->count;
        if (split == SPLIT_END || split == SPLIT_OPEN || split == SPLIT_NO_MEMORY)
            return;

        /* A row with a digit where the time begins is data, which spares most rows a closer look. */
        if (anchor >= extent || splitter->fields[anchor].length == 0 || !is_digit(splitter->fields[anchor].bytes[0])) {
            struct shape shape = shape_of(splitter, at);
            if (shape_is_heading(&shape) && shape.names_time && !shape.is_comment)
                return;
            if (shape.is_comment || shape.times + shape.numbers < 2)
                continue;
        }
        while (splitter->fields[extent - 1].length == 0)
            extent--;
        if (measure->rows < ALIGNED_ROWS)
            measure->lines[measure->rows] = splitter->raw;
        buffer_add(&measure->sizes, &(struct row_size){splitter->count, extent}, sizeof(struct row_size));
        measure->rows += !measure->sizes.failed;
    }
}

/* Counts the rows that have fewer fields than the limit, and those that have fewer up to their last filled one. */
static struct row_size count_below(const struct measure *measure, size_t limit)
{
    const struct row_size *sizes = (const void *)measure->sizes.bytes;
    struct row_size below = {0, 0};

    for (size_t i = 0; i < measure->rows; i++) {
        below.count += sizes[i].count < limit;
        below.extent += sizes[i].extent < limit;
    }
    return below;
}

/* One odd row is damage, but many are the writer's habit. */
static bool is_habit(const struct measure *measure, size_t rows)
{
    return 2 * rows > measure->rows || (rows >= 2 && 8 * rows >= measure->rows);
}

/* Finds how many fields the good rows have. */
static void widths_learn(struct csv_reader *table, const struct measure *measure)
{
    const struct row_size *sizes = (const void *)measure->sizes.bytes;
    size_t most = table->width, least = 0;

    while (measure->rows > 0 && is_habit(measure, measure->rows - count_below(measure, most + 1).count))
        most++;
    for (least = most; least > 2 && measure->rows > 0; least--) {
        struct row_size below = count_below(measure, least);
        if (table->delimiter == DELIMITER_BLANKS
                ? below.extent < measure->rows
                : !is_habit(measure, below.count) &&
                      (below.count < SPREADSHEET_ROWS || 2 * below.extent <= measure->rows))
            break;
    }
    table->least_width = least;
    table->most_width = most;
    table->widest = 0;
    for (size_t i = 0, lead = 0; i < measure->rows; i++) {
        table->widest = sizes[i].count > table->widest ? sizes[i].count : table->widest;
        /* This is Boyer and Moore's vote for the majority. */
        table->usual_extent = lead == 0 ? sizes[i].extent : table->usual_extent;
        lead = sizes[i].extent == table->usual_extent ? lead + 1 : lead - 1;
    }
    size_t overhanging = 0;
    for (size_t i = 0; i < measure->rows; i++)
        overhanging += sizes[i].count <= most && sizes[i].extent > table->width;
    table->lacks_names = overhanging > 0 && table->usual_extent <= table->width;
    for (size_t i = 0; i < measure->rows; i++)
        table->extents_vary |=
            sizes[i].count >= least && sizes[i].count <= most && sizes[i].extent != table->usual_extent;
}

/* "# time value" and "#,time,value" differ: the second has a column named #. */
static void comment_strip(struct splitter *splitter)
{
    struct slice *first = &splitter->fields[0];
    size_t length = splitter->count > 0 ? comment_length(splitter->raw) : 0;

    while (length > 0 && length < first->length && first->bytes[length] == '#')
        length++;
    if (length == 0 || (length == first->length && splitter->delimiter != DELIMITER_BLANKS) || length > first->length)
        return;
    *first = slice_trim(slice_from(*first, length));
    if (first->length == 0 && splitter->delimiter == DELIMITER_BLANKS)
        memmove(first, first + 1, --splitter->count * sizeof *first);
}

/* Joins the words of a name in a table that blanks separate: those in brackets, or all that single spaces join. */
static void words_join(struct splitter *splitter, size_t wanted, bool is_names)
{
    for (int by_gap = 0; by_gap <= 1 && (splitter->count > wanted || (!by_gap && is_names && splitter->count > 0));
         by_gap++) {
        struct slice *fields = splitter->fields;
        size_t count = 1;
        for (size_t i = 1; i < splitter->count; i++) {
            struct slice *last = &fields[count - 1];
            bool adjoins =
                fields[i].length > 0 && last->bytes + last->length + 1 == fields[i].bytes && fields[i].bytes[-1] == ' ';
            if (adjoins && (by_gap || fields[i].bytes[0] == '(' || fields[i].bytes[0] == '['))
                last->length += 1 + fields[i].length;
            else
                fields[count++] = fields[i];
        }
        splitter->count = count;
    }
}

static void heading_load(struct splitter *splitter, const struct outline *outline, size_t row)
{
    size_t data_count = outline->typical.count;

    shape_load(splitter, row == GRID_NAMES ? &outline->header : &outline->units);
    if (splitter->delimiter != DELIMITER_BLANKS || splitter->count != data_count || splitter->fields[0].length > 1)
        comment_strip(splitter);
    if (splitter->delimiter == DELIMITER_BLANKS && data_count > 0)
        words_join(splitter, data_count, row == GRID_NAMES);
}

/* The data's fields that the header has no name for. */
struct gap {
    size_t at, count;
};

/* Between blanks, one name stands over a date and its time of day. R leaves out the name of its row numbers. */
static struct gap gap_find(const struct outline *outline, struct splitter *splitter, size_t names)
{
    const struct shape *typical = &outline->typical;
    bool time_is_first = names > 0 && names_time(splitter->fields[0]);

    if (names >= typical->extent)
        return (struct gap){0, 0};
    if (heads_values_only(&outline->header, typical) && splitter->delimiter == DELIMITER_BLANKS)
        return (struct gap){0, typical->times};
    shape_load(splitter, typical);
    if (splitter->delimiter == DELIMITER_BLANKS && typical->anchor != NO_COLUMN && typical->extent - names <= 2 &&
        typical->anchor + 1 < splitter->count && looks_like_time(splitter->fields[typical->anchor + 1]))
        return (struct gap){typical->anchor + 1, typical->extent - names};
    bool is_numbered = splitter->count > 0 && cell_is_integer(splitter->fields[0]) && typical->anchor != 0;
    return (struct gap){0, names + 1 == typical->extent && is_numbered && time_is_first};
}

static void heading_store(struct grid_builder *sample, size_t row, const struct splitter *splitter, struct gap gap)
{
    for (size_t i = 0; i < splitter->count; i++)
        grid_set(sample, row, i + (i >= gap.at ? gap.count : 0), splitter->fields[i]);
}

/* A group's name stands over its first column, or over each. A title or a setting has too few cells to be one. */
static void groups_store(struct grid_builder *sample, const struct outline *outline, struct splitter *splitter)
{
    struct slice group = {0};

    if (outline->above.count != sample->grid.width || outline->above.extent <= 2 || outline->above.times > 0 ||
        splitter->delimiter == DELIMITER_BLANKS)
        return;
    shape_load(splitter, &outline->above);
    for (size_t i = 1; i < splitter->count; i++) {
        group = splitter->fields[i].length > 0 ? splitter->fields[i] : group;
        grid_set(sample, GRID_GROUPS, i, group);
    }
}

/* Between blanks, a long name is broken over two lines, whose parts end in the same place. */
static void upper_parts_store(struct grid_builder *sample, const struct outline *outline, struct splitter *splitter)
{
    struct slice parts[ALIGNED_COLUMNS] = {0};
    size_t width = sample->grid.width, column = 0, flush = 0;

    if (!outline->above.is_indented || outline->above.words <= 2 || outline->above.numbers + outline->above.times > 0 ||
        outline->header.count != width || width > ALIGNED_COLUMNS)
        return;
    shape_load(splitter, &outline->above);
    for (size_t i = 0; i < splitter->count; i++) {
        struct slice word = splitter->fields[i];
        const char *text = splitter->block.text.bytes;
        uintptr_t end = (uintptr_t)word.bytes + word.length - (uintptr_t)(text + outline->above.at), own_end = 0;

        for (; column < width; column++) {
            struct slice name = sample->grid.names[column];
            own_end = (uintptr_t)name.bytes + name.length - (uintptr_t)(text + outline->header.at);
            if (own_end + 1 >= end)
                break;
        }
        if (column == width || end > outline->above.end - outline->above.at)
            return;
        flush += own_end == end;
        parts[column].bytes = parts[column].bytes ? parts[column].bytes : word.bytes;
        parts[column].length = (size_t)(word.bytes + word.length - parts[column].bytes);
    }
    sample->grid.has_broken_names = 2 * flush > splitter->count;
    for (size_t i = 0; sample->grid.has_broken_names && i < width; i++)
        grid_set(sample, GRID_GROUPS, i, parts[i]);
}

static void aligned_store(const struct csv_reader *table, struct grid_builder *sample, size_t row, struct slice line)
{
    struct slice cells[ALIGNED_COLUMNS];

    if (!alignment_cut(&table->alignment, line, cells))
        return;
    cells[0] = cells[0].length > 1 ? slice_trim(slice_from(cells[0], comment_length(cells[0]))) : cells[0];
    for (size_t i = 0; i < table->width; i++)
        grid_set(sample, row, i, cells[i]);
}

/* Cuts columns by position, but only if splitting at blanks gives rows of different widths. */
static bool align(struct csv_reader *table, const struct outline *outline, struct splitter *splitter,
                  const struct measure *measure)
{
    struct slice header = {0};

    if (outline->has_header) {
        shape_load(splitter, &outline->header);
        header = splitter->raw;
    }

    size_t first = measure->rows < ALIGNED_ROWS ? measure->rows : ALIGNED_ROWS;
    alignment_find(&table->alignment, header, measure->lines, first);
    struct measure start = {.sizes = measure->sizes, .rows = first};
    bool counts_agree = count_below(&start, table->width).count == 0 &&
                        count_below(&start, table->width + 1).count == first && table->width == outline->typical.count;
    if (counts_agree && (table->alignment.width != table->width || table->alignment.joins))
        table->alignment = (struct alignment){0};
    return !counts_agree && table->alignment.width > 0;
}

static import_status header_match(struct csv_reader *table, const struct outline *outline, struct splitter *splitter,
                                  const struct measure *measure, struct grid_builder *sample, struct problem *problem)
{
    struct gap gap = {0, 0};
    size_t data_count = outline->typical.count;
    size_t heading_rows = outline->has_header ? GRID_GROUPS - (size_t)outline->units.is_blank : 0;

    table->width = data_count;
    if (outline->has_header) {
        heading_load(splitter, outline, GRID_NAMES);
        table->width = splitter->count;
        gap = gap_find(outline, splitter, table->width);
        table->width += gap.count;
    }
    if (table->delimiter == DELIMITER_BLANKS && align(table, outline, splitter, measure)) {
        table->widest = table->most_width = table->least_width = table->width = table->alignment.width;
        grid_begin(sample, splitter->block.text, table->width);
        for (size_t row = GRID_NAMES; row < heading_rows; row++) {
            shape_load(splitter, row == GRID_NAMES ? &outline->header : &outline->units);
            aligned_store(table, sample, row, splitter->raw);
        }
        return IMPORT_OK;
    }
    if (table->delimiter == DELIMITER_BLANKS && data_count > 0 && table->width != data_count && !table->is_renamed)
        return PROBLEM(
            problem, IMPORT_BAD_FILE,
            "the header's names do not line up with the %zu fields of the data; name the fields with --columns",
            data_count);
    if (table->is_renamed && table->width < outline->typical.extent)
        table->width = outline->typical.extent;
    if (table->new_names == data_count && data_count > 0 && count_below(measure, data_count + 1).count == measure->rows)
        table->width = data_count;
    table->width = table->delimiter == DELIMITER_BLANKS && data_count > 0 ? data_count : table->width;
    widths_learn(table, measure);
    if (table->lacks_names && (table->has_given_header || table->is_renamed))
        table->width = table->most_width;
    grid_begin(sample, splitter->block.text, table->width);
    for (size_t row = GRID_NAMES; row < heading_rows; row++) {
        heading_load(splitter, outline, row);
        heading_store(sample, row, splitter, gap);
    }
    if (table->delimiter == DELIMITER_BLANKS && !sample->failed)
        upper_parts_store(sample, outline, splitter);
    groups_store(sample, outline, splitter);
    return IMPORT_OK;
}

import_status header_read(struct csv_reader *table, const struct outline *outline, struct splitter *splitter,
                          struct grid_builder *sample, struct problem *problem)
{
    struct measure measure = {.rows = 0};

    measure_take(&measure, outline, splitter);

    import_status status = measure.sizes.failed ? PROBLEM_NO_MEMORY(problem)
                                                : header_match(table, outline, splitter, &measure, sample, problem);
    buffer_free(&measure.sizes);
    return status;
}
