/* A libFuzzer target for the importer's readers; --syntax=NAME chooses one. It reads a text as one block and as many,
 * and demands the same points and faults of both. For --syntax=packed, see fuzz_import_packed.c.
 *
 * An input's first line holds choices, a byte each, in the order of `enum choice`. '0' or no byte is the default. */
#include "tests/tools/fuzz_import_packed.h"
#include "tools/import/infer/inference.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define CHOOSE(choices, choice, array) ((array)[choose(choices, choice) % COUNT_OF(array)])

/* Each opens a reader on all that is left, so more would make a run quadratic. */
#define LAYOUTS_MAX 8

/* They take blocks in turn, as threads would. */
#define HANDS 2

enum choice {
    CHOICE_BLOCK_LINES,
    CHOICE_SAMPLE_LINES,
    CHOICE_UNIT,
    CHOICE_AT,
    CHOICE_TAG,
    CHOICE_KEEP_NAN,
    CHOICE_MISSING,
    CHOICE_ZONE,
    CHOICE_DATE_ORDER,
    CHOICE_DELIMITER,
    CHOICE_DECIMAL,
    CHOICE_HEADER_LINE,
    CHOICE_TIME_COLUMNS,
    CHOICE_TIME_FORMAT,
    CHOICE_TAG_COLUMNS,
    CHOICE_COLUMNS,
    CHOICE_METRIC_COLUMNS,
    CHOICE_TIME_PARTS,
    CHOICE_ORIGIN,
    CHOICE_CENSORED,
    CHOICE_UNORDERED,
    CHOICE_KEEP_SENTINELS
};

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct inference *inference; /* NULL for --syntax=packed */
static tsdb_zone *berlin;

/* All that reading a text gave, in a form that does not depend on its blocks. */
struct outcome {
    bool is_provisional; /* the sample misjudged a sentinel, and which of those were dropped depends on the blocks */
    struct buffer points, faults, course;
    struct cell_counts cells;
};

struct pass {
    struct import_options options;
    struct slice text;
    size_t at, sample_lines, block_lines; /* 0 lines stand for all */
    struct reader *reader;
    struct outcome outcome;
};

static size_t choose(struct slice choices, enum choice choice)
{
    return choice < choices.length ? (uint8_t)(choices.bytes[choice] - '0') : 0;
}

static struct import_options options_choose(struct slice choices)
{
    static const enum time_unit units[] = {UNIT_NONE, UNIT_S, UNIT_MS, UNIT_US, UNIT_NS};
    static const enum date_order orders[] = {ORDER_DETECT, ORDER_DMY, ORDER_MDY, ORDER_YMD};
    static const char *const missing[] = {"-999", "none", "n a"}, *const tags[] = {NULL, "given", "{a=\"b\"}"};
    static const char *const times[] = {NULL, "1", "time", "1,2", "date,time"};
    static const char *const tag_columns[] = {NULL, "", "2", "id", "2,3"}, *const columns[] = {NULL, "3", "a,b"};
    static const char *const formats[] = {NULL, "%Y-%m-%d %H:%M:%S", "%d/%m/%y %I:%M %p", "%Y %j %H%M", "%s", "%"};
    static const char *const parts[] = {NULL, "date,clock", "year,day-of-year", "hhmm", "date,zone"};
    static const char delimiters[] = {0, ',', ';', '\t', '|', DELIMITER_BLANKS}, decimals[] = {0, '.', ','};
    static const uint64_t headers[] = {0, 1, 2, 5, HEADER_NONE};
    static const int64_t at = INT64_C(1700000000000000000);
    const char *time_columns = CHOOSE(choices, CHOICE_TIME_COLUMNS, times);

    return (struct import_options){.time_columns = time_columns,
                                   .time_parts = time_columns ? CHOOSE(choices, CHOICE_TIME_PARTS, parts) : NULL,
                                   .time_format = CHOOSE(choices, CHOICE_TIME_FORMAT, formats),
                                   .date_order = CHOOSE(choices, CHOICE_DATE_ORDER, orders),
                                   .time_unit = CHOOSE(choices, CHOICE_UNIT, units),
                                   .zone = choose(choices, CHOICE_ZONE) % 2 ? berlin : NULL,
                                   .at = choose(choices, CHOICE_AT) % 2 ? &at : NULL,
                                   .origin = choose(choices, CHOICE_ORIGIN) % 2 ? &at : NULL,
                                   .unordered = choose(choices, CHOICE_UNORDERED) % 2,
                                   .tag = CHOOSE(choices, CHOICE_TAG, tags),
                                   .tag_columns = CHOOSE(choices, CHOICE_TAG_COLUMNS, tag_columns),
                                   .metric_columns = CHOOSE(choices, CHOICE_METRIC_COLUMNS, tag_columns),
                                   .stem = "stem",
                                   .delimiter = CHOOSE(choices, CHOICE_DELIMITER, delimiters),
                                   .decimal = CHOOSE(choices, CHOICE_DECIMAL, decimals),
                                   .header_line = CHOOSE(choices, CHOICE_HEADER_LINE, headers),
                                   .columns = CHOOSE(choices, CHOICE_COLUMNS, columns),
                                   .missing = missing,
                                   .missing_count = choose(choices, CHOICE_MISSING) % (COUNT_OF(missing) + 1),
                                   .censored = (enum censoring)(choose(choices, CHOICE_CENSORED) % (CENSORED_SKIP + 1)),
                                   .keep_sentinels = choose(choices, CHOICE_KEEP_SENTINELS) % 2,
                                   .keep_nan = choose(choices, CHOICE_KEEP_NAN) % 2};
}

/* ---- Blocks ------------------------------------------------------------------------------------------------------ */

static size_t after_lines(struct slice text, size_t at, size_t lines)
{
    for (; lines > 0 && at < text.length; lines--) {
        const char *end = memchr(text.bytes + at, '\n', text.length - at);
        at = end ? (size_t)(end + 1 - text.bytes) : text.length;
        if (lines == 1)
            return at;
    }
    return text.length;
}

/* A copy with just the promised padding, whose bytes differ from block to block and would matter if they were read. */
static struct block block_cut(struct slice text, size_t start, size_t end)
{
    static const char fillers[] = "7\"\n,\\ -.";
    char *copy = malloc(end - start + TEXT_PADDING);

    DEMAND(copy != NULL);
    memset(mempcpy(copy, text.bytes + start, end - start), fillers[(start + end) % strlen(fillers)], TEXT_PADDING);
    return (struct block){{copy, end - start}, end == text.length};
}

static void block_free(struct block block)
{
    free((char *)block.text.bytes);
}

/* ---- One pass over the text -------------------------------------------------------------------------------------- */

static void name_note(struct buffer *out, const struct parsed_batch *batch, tsdb_kind kind, uint32_t number)
{
    DEMAND(number < batch->names[kind].count);

    struct slice name = name_index_at(&batch->names[kind], number);
    DEMAND(name.length > 0 && name.length == strlen(name.bytes));
    buffer_add(out, name.bytes, name.length + 1);
}

static void batch_note(struct pass *pass, struct block block, const struct parsed_batch *batch)
{
    struct outcome *outcome = &pass->outcome;

    DEMAND(batch->consumed <= block.text.length);
    for (size_t i = 0; i < batch->count; i++) {
        name_note(&outcome->points, batch, TSDB_TAG, batch->tags[i]);
        name_note(&outcome->points, batch, TSDB_METRIC, batch->metrics[i]);
        buffer_add(&outcome->points, &batch->times[i], sizeof *batch->times);
        struct number value = number_at(batch->values, batch->integers, i);
        buffer_add(&outcome->points, &value, sizeof value);
    }
    for (size_t i = 0; i < batch->fault_count; i++) {
        const struct fault *fault = &batch->faults[i];
        size_t offset = (size_t)(fault->row.bytes - block.text.bytes);
        DEMAND(offset <= block.text.length && fault->row.length <= block.text.length - offset);
        buffer_add_format(&outcome->faults, "%zu+%zu, column %zu: %s\n", pass->at + offset, fault->row.length,
                          fault->column, parsed_batch_fault_words(batch, fault));
    }
    outcome->cells.missing += batch->cells.missing;
    outcome->cells.ignored += batch->cells.ignored;
}

static import_status reader_open(struct pass *pass)
{
    size_t end = after_lines(pass->text, pass->at, pass->sample_lines);
    struct reader *previous = pass->reader;
    struct reader_request request = {&pass->options, block_cut(pass->text, pass->at, end), 1, previous};
    struct problem problem = {""};

    for (size_t i = 0; i < pass->at; i++)
        request.line += pass->text.bytes[i] == '\n';
    if (inference->recognise)
        (void)inference->recognise(request.sample);
    pass->reader = NULL;

    import_status status = inference->open(&request, &pass->reader, &problem);
    DEMAND(status == IMPORT_OK ||
           ((status == IMPORT_BAD_FILE || status == IMPORT_AMBIGUOUS) && problem.text[0] != '\0'));
    pass->reader = status == IMPORT_BAD_FILE ? NULL : pass->reader;
    block_free(request.sample);
    if (previous)
        inference->syntax->close(previous);

    /* Both passes study the same blocks, so that they parse with the same reader. */
    for (size_t start = end; status == IMPORT_AMBIGUOUS && inference->disambiguate && start < pass->text.length;
         start = end) {
        end = after_lines(pass->text, start, pass->sample_lines);
        struct block block = block_cut(pass->text, start, end);
        status = inference->disambiguate(pass->reader, block, &problem);
        block_free(block);
    }
    if (status == IMPORT_AMBIGUOUS && pass->reader->can_go_on)
        status = IMPORT_OK;
    return status;
}

/* The words may tell what was seen in each block, so they are not compared. */
static void reader_describe(const struct reader *reader)
{
    struct buffer words = {0};

    inference->syntax->describe(reader, &words);
    DEMAND(words.length > 0);
    if (inference->syntax->heading)
        inference->syntax->heading(reader, &words);
    if (inference->syntax->spell_out)
        inference->syntax->spell_out(reader, &words);
    if (inference->syntax->list_columns)
        inference->syntax->list_columns(reader, &words);
    buffer_free(&words);
}

static import_status block_parse(struct pass *pass, void *parser, struct parsed_batch *batch, size_t end)
{
    struct block block = block_cut(pass->text, pass->at, end);

    parsed_batch_begin(batch, SIZE_MAX);
    import_status status = inference->syntax->parse(pass->reader, parser, block, batch);
    DEMAND(status == IMPORT_OK || status == IMPORT_NEW_LAYOUT || status == IMPORT_REREAD);
    DEMAND(status != IMPORT_OK || !block.last || batch->consumed == block.text.length);
    DEMAND(!inference->syntax->accept || inference->syntax->accept(pass->reader, parser, batch));
    batch_note(pass, block, batch);
    DEMAND(status != IMPORT_REREAD || (batch->fault_count > 0 && inference->syntax->late_key(parser).length > 0));
    pass->at += batch->consumed;
    block_free(block);
    return status;
}

static import_status layout_parse(struct pass *pass)
{
    struct parsed_batch batches[HANDS] = {0};
    void *parsers[HANDS] = {0};
    import_status status = IMPORT_OK;
    size_t start = pass->at;

    DEMAND(pass->reader->start <= pass->text.length - start);
    pass->at += pass->reader->start;
    for (size_t i = 0; i < HANDS; i++)
        parsers[i] = inference->syntax->parser_create(pass->reader);
    for (size_t turn = 0, end = pass->at, lines = pass->block_lines; status == IMPORT_OK && end < pass->text.length;
         turn++) {
        end = after_lines(pass->text, end, lines);
        status = block_parse(pass, parsers[turn % HANDS], &batches[turn % HANDS], end);
        /* An open quote has its text parsed again, so the blocks grow until it closes. */
        lines = pass->at < end ? 2 * lines : pass->block_lines;
    }
    DEMAND(status != IMPORT_NEW_LAYOUT || pass->at > start);
    for (size_t i = 0; i < HANDS; i++) {
        parsed_batch_free(&batches[i]);
        if (parsers[i])
            inference->syntax->parser_free(parsers[i]);
    }
    return status;
}

static bool needs_rereading(struct reader *reader)
{
    struct findings findings = {0};
    struct problem problem;

    bool needs = reader->syntax->conclude && reader->syntax->conclude(reader, &findings, &problem) != IMPORT_OK;
    name_index_free(&findings.columns);
    buffer_free(&findings.sentinels);
    return needs;
}

static struct outcome pass_run(struct pass pass)
{
    import_status status = IMPORT_NEW_LAYOUT;

    for (size_t layouts = 0; status == IMPORT_NEW_LAYOUT && layouts < LAYOUTS_MAX; layouts++) {
        status = reader_open(&pass);
        if (status == IMPORT_OK) {
            status = layout_parse(&pass);
            pass.outcome.is_provisional |= status != IMPORT_REREAD && needs_rereading(pass.reader);
            reader_describe(pass.reader);
        }
        buffer_add_format(&pass.outcome.course, "status %d at %zu\n", status, status == IMPORT_REREAD ? 0 : pass.at);
    }
    if (pass.reader)
        inference->syntax->close(pass.reader);
    buffer_add_format(&pass.outcome.course, "%" PRIu64 " missing, %" PRIu64 " ignored\n", pass.outcome.cells.missing,
                      pass.outcome.cells.ignored);
    return pass.outcome;
}

/* Frees both. Provisional outcomes may differ. */
static void demand_same(const char *what, bool is_settled, struct buffer *whole, struct buffer *cut)
{
    bool same =
        !is_settled || (whole->length == cut->length && memcmp(buffer_text(whole), buffer_text(cut), cut->length) == 0);

    if (!same)
        (void)fprintf(stderr, "The %s differ. As one block, %zu bytes:\n%s\nAs many, %zu bytes:\n%s\n", what,
                      whole->length, buffer_text(whole), cut->length, buffer_text(cut));
    DEMAND(same);
    buffer_free(whole);
    buffer_free(cut);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct slice input = {(const char *)data, size};
    const char *newline = size > 0 ? memchr(data, '\n', size) : NULL;

    if (!inference)
        packed_fuzz(input);
    if (!newline || !inference)
        return 0;

    struct slice choices = {input.bytes, (size_t)(newline - input.bytes)};
    struct pass pass = {.options = options_choose(choices),
                        .text = slice_from(input, choices.length + 1),
                        .sample_lines = choose(choices, CHOICE_SAMPLE_LINES)};
    struct outcome whole = pass_run(pass);
    pass.block_lines = 1 + choose(choices, CHOICE_BLOCK_LINES);

    struct outcome cut = pass_run(pass);
    bool is_settled = !whole.is_provisional && !cut.is_provisional;
    demand_same("faults", is_settled, &whole.faults, &cut.faults);
    demand_same("statuses and counts", is_settled, &whole.course, &cut.course);
    demand_same("points", is_settled, &whole.points, &cut.points);
    return 0;
}

/* libFuzzer leaves alone the arguments that begin with two dashes. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    static const struct {
        const char *argument;
        const struct inference *inference;
    } inferences[] = {{"--syntax=table", &infer_csv},
                      {"--syntax=jsonl", &infer_jsonl},
                      {"--syntax=influx", &infer_influx},
                      {"--syntax=prometheus", &infer_prometheus},
                      {"--syntax=graphite", &infer_graphite}};

    for (int i = 1; i < *argc; i++)
        if (strcmp((*argv)[i], "--syntax=packed") == 0)
            return 0;
    for (int i = 1; i < *argc; i++)
        for (size_t s = 0; s < COUNT_OF(inferences); s++)
            inference = strcmp((*argv)[i], inferences[s].argument) == 0 ? inferences[s].inference : inference;
    if (!inference) {
        (void)fprintf(stderr, "fuzz_import: give --syntax=table, jsonl, influx, prometheus, graphite or packed\n");
        exit(2);
    }
    DEMAND(tsdb_zone_open("Europe/Berlin", &berlin) == TSDB_OK);
    return 0;
}
