/* Reads --na, and looks for words that recur among numbers and for sentinels. */
#include "tools/import/infer/columns/missing.h"

#include "tools/import/infer/columns/naming.h"
#include "tools/text/number.h"

#include <math.h>

/* A word among numbers is a marker once it has come this often. Once or twice, it is more likely damage. */
#define MARKER_REPEATS 3
/* More kinds of word than this are a column of text with some numbers in it. */
#define MARKERS_PER_COLUMN 3
#define MARKER_BYTES_MAX 24

static void named_add(struct schema *schema, size_t column, const char *text)
{
    struct named_missing named = {column, slice_of(text), {.nearest = NAN}};
    struct number value = {0};

    if (cell_read_exact(named.text, &(struct notation){0}, &value) == CELL_NUMBER)
        named.value = value;
    buffer_add(&schema->missing, &named, sizeof named);
}

bool missing_resolve(struct schema *schema, const struct grid *grid)
{
    for (size_t i = 0; i < schema->options.missing_count; i++) {
        const char *text = schema->options.missing[i], *equals = strrchr(text, '=');
        char *list = strndup(text, equals ? (size_t)(equals - text) : 0);
        size_t columns[KEYS_MAX], count = 0;
        struct problem problem;

        if (!list)
            return false;
        if (grid_choose(grid, "--na", list, columns, KEYS_MAX, &count, &problem) != IMPORT_OK) {
            count = 0;
            buffer_add_format(&schema->notes, "\n--na '%.*s%s' names no column of this table, and is taken as a text",
                              EXCERPT(slice_of(text)));
        }
        for (size_t k = 0; equals && k < count; k++)
            named_add(schema, columns[k], equals + 1);
        if (count == 0)
            named_add(schema, NO_COLUMN, text);
        free(list);
    }
    return !schema->missing.failed;
}

static bool may_mark(struct slice word)
{
    for (size_t i = 0; i < word.length; i++)
        if (is_digit(word.bytes[i]))
            return false;
    return word.length <= MARKER_BYTES_MAX;
}

/* Learns the words that recur among a column's numbers, and gives how many of its cells hold other text. */
static size_t markers_learn(struct schema *schema, const struct schema_request *request, size_t index)
{
    const struct grid *grid = request->grid;
    const struct column *column = &schema->columns[index];
    struct name_index words = {0};
    size_t counts[MARKERS_PER_COLUMN] = {0}, others = request->statistics[index].texts;
    uint32_t number = 0;
    double value = 0;

    for (size_t row = 0; row < grid->rows && words.count <= MARKERS_PER_COLUMN; row++) {
        struct slice cell = slice_trim(grid_row(grid, row)[index]);
        if (may_mark(cell) && cell_read(cell, &column->notation, &value) == CELL_TEXT &&
            !schema_names_missing(schema, index, cell, NULL) && name_index_add(&words, cell, &number) &&
            number < MARKERS_PER_COLUMN)
            counts[number]++;
    }
    for (uint32_t i = 0; words.count <= MARKERS_PER_COLUMN && i < words.count; i++)
        if (counts[i] >= MARKER_REPEATS && name_index_add(&schema->markers, name_index_at(&words, i), &number))
            others -= counts[i] < others ? counts[i] : others;
    name_index_free(&words);
    return others;
}

/* A text that --na gives for one column settles the sentinels that could be its readings, and an empty one settles all.
 */
static void column_begin(struct schema *schema, const struct grid *grid, size_t index)
{
    const struct named_missing *named = (const void *)schema->missing.bytes;
    struct column *column = &schema->columns[index];
    struct slice name = grid->names[index], unit = grid->units[index];
    bool is_percent = memchr(name.bytes, '%', name.length) || memchr(unit.bytes, '%', unit.length) ||
                      column->notation.unit[0] == '%' || name_has_word(name, "percent pct");
    enum sentinel_kinds kinds = is_percent ? SENTINELS_ABOVE_PERCENTS : SENTINELS_ALL;
    bool is_kept = schema->options.keep_sentinels || schema->is_native || schema->is_annotated;

    column->plain_mark = (char)(column->is_stray ? 0 : column->notation.mark == ',' ? ',' : '.');
    for (size_t i = 0; i < schema->missing.length / sizeof *named; i++) {
        if ((named[i].column == index || named[i].column == NO_COLUMN) && !isnan(named[i].value.nearest))
            column->plain_mark = 0;
        kinds = named[i].column == index ? SENTINELS_SURE : kinds;
        is_kept |= named[i].column == index && named[i].text.length == 0;
    }
    column->evidence = sentinels_begin(is_kept ? SENTINELS_NONE : kinds);
}

static void evidence_gather(struct schema *schema, const struct grid *grid, size_t index)
{
    const struct findings *findings = schema->options.findings;
    struct column *column = &schema->columns[index];
    bool is_settled = !sentinels_need(&column->evidence, DBL_MAX) && !sentinels_need(&column->evidence, -DBL_MAX);
    uint32_t number = 0;

    for (size_t row = 0; row < grid->rows && !is_settled; row++) {
        struct slice cell = slice_trim(grid_row(grid, row)[index]);
        struct number value = {0};

        if (cell.length == 0 ||
            !(number_parse_plain(cell, column->notation.mark == ',' ? ',' : '.', &value.nearest) ||
              cell_read_exact(cell, &column->notation, &value) == CELL_NUMBER) ||
            !sentinels_need(&column->evidence, value.nearest) || schema_names_missing(schema, index, cell, &value))
            continue;
        if (sentinels_add(&column->evidence, value.nearest) != 0 && column->sentinel_line == 0 &&
            !sentinel_is_plain(value.nearest))
            column->sentinel_line = grid_line(grid, row);
    }
    if (findings && name_index_find(&findings->columns, schema_column_name(schema, index), &number))
        sentinels_merge(&column->evidence,
                        (const struct sentinel_evidence *)(const void *)findings->sentinels.bytes + number);
}

/* Whether text in the column makes a bad row. Where one column holds the values of every sensor or metric, some of
 * those may be states or messages. */
static bool is_strict(struct schema *schema, const struct schema_request *request, size_t index, bool is_long)
{
    const struct column_statistics *statistics = &request->statistics[index];
    struct slice name = schema_column_name(schema, index);

    if (schema->is_native)
        return true;
    /* A column of numbers that cannot be read must not pass for text. */
    if (2 * statistics->near_numbers > statistics->filled && naming_of(name, true) == NAMED_NOTHING)
        return true;
    if (statistics->numbers == 0 || schema->is_annotated || request->delimiter == 0 ||
        (is_long && (schema->columns[index].nameless || word_is_in(name, "state value"))))
        return false;
    return statistics->texts == 0 || markers_learn(schema, request, index) <= statistics->numbers;
}

/* Where a column has both readings and states, each of its series has one kind. False if memory runs out. */
static bool numeric_series_find(struct schema *schema, const struct grid *grid, size_t index)
{
    struct integer_table all = {0};
    ptrdiff_t *leads = calloc(grid->rows + 1, sizeof *leads); /* of each series' numbers over its texts */
    bool fits = leads != NULL;

    for (size_t row = 0; fits && row < grid->rows; row++) {
        struct slice cell = slice_trim(grid_row(grid, row)[index]);
        uint32_t number = 0;

        if (cell_is_missing(cell))
            continue;

        uint64_t series = schema_series_hash(schema, grid_row(grid, row), index);
        if (!integer_table_find(&all, series, &number)) {
            number = all.count;
            fits = integer_table_add(&all, series);
        }
        leads[number] += cell_is_number(cell) || cell_unit(cell).length > 0 ? 1 : -1;
    }
    for (uint32_t i = 0; fits && i < all.count; i++)
        fits = leads[i] < 0 || integer_table_add(&schema->numeric_series, all.keys[i]);
    integer_table_free(&all);
    free(leads);
    return fits;
}

bool missing_infer(struct schema *schema, const struct schema_request *request)
{
    struct sentinel_habits habits = {0};
    size_t value_columns = 0;

    for (size_t i = 0; i < schema->width; i++)
        value_columns += schema->columns[i].use == USE_VALUE && request->statistics[i].numbers > 0;

    bool is_long = value_columns == 1 && (schema->key_count > 0 || schema->metric != NO_COLUMN);
    for (size_t i = 0; i < schema->width; i++)
        if (schema->columns[i].use == USE_VALUE) {
            schema->columns[i].strict = is_strict(schema, request, i, is_long);
            if (!schema->columns[i].strict && !numeric_series_find(schema, request->grid, i))
                return false;
            column_begin(schema, request->grid, i);
            evidence_gather(schema, request->grid, i);
            sentinels_learn(&habits, &schema->columns[i].evidence);
        }
    for (struct column *column = schema->columns; column < schema->columns + schema->width; column++)
        column->sentinels = sentinels_judge(&column->evidence, &habits, &(uint64_t){0});
    return true;
}
