/* Recognises line protocol, Prometheus's text and Graphite's, and infers the unit of their times. It does so by trying
 * the sample's rows with each format's own parser. */
#include "tools/import/formats/lines/words.h"
#include "tools/import/infer/inference.h"

#include <stdlib.h>

/* Enough rows to outvote a few bad ones, and few enough that a folder of small files is not parsed twice. */
#define ROWS_TRIED 64

/* The trial ends early once bad rows outnumber good ones by this many, since the file is in another format. */
#define BAD_ROWS_AHEAD_MAX 8

static const enum time_unit units[] = {UNIT_S, UNIT_MS, UNIT_US, UNIT_NS};
#define UNIT_COUNT (sizeof units / sizeof *units)

struct trial {
    struct line_parser *parser;
    struct parsed_batch batch;
    struct walk walk;
    struct file_comments comments;
    size_t start; /* the bytes of the comments before the first row */

    struct slice text; /* of the latest row */
    bool good;
};

/* ---- Trials ------------------------------------------------------------------------------------------------------ */

static void trial_begin(struct trial *trial, struct line_reader *reader, struct block sample)
{
    *trial = (struct trial){.parser = reader ? lines_parser_create(&reader->base) : NULL, .walk.rest = sample};
    trial->batch.failed = !trial->parser;
    if (trial->parser) {
        trial->parser->batch = &trial->batch;
        reader->on_trial = true;
        trial->comments = reader->comments;
        comments_read(trial->parser, &trial->walk, &trial->comments);
        trial->start = sample.text.length - trial->walk.rest.text.length;
    }
}

/* Tries the next row that is no comment. */
static bool trial_next(struct trial *trial)
{
    while (!trial->batch.failed && row_next(trial->parser, &trial->walk)) {
        const struct dialect *dialect = trial->parser->reader->dialect;

        trial->text = slice_trim(trial->parser->row);
        if (trial->text.length > 0 && trial->text.bytes[0] != '#') {
            parsed_batch_begin(&trial->batch, 1);
            trial->parser->stamp = (struct slice){0};
            trial->good = row_take(trial->parser, trial->text);
            /* A row that is good and has no stamp, not even an empty one, is a statement. */
            if (!trial->good || trial->parser->stamp.bytes)
                return true;
        } else if (comment_overturns(dialect, trial->text, &trial->comments)) {
            return false;
        } else if (dialect->read_comment) {
            dialect->read_comment(trial->text, &trial->comments);
        }
    }
    return false;
}

/* False if memory ran out. */
static bool trial_end(struct trial *trial)
{
    bool failed = trial->batch.failed;

    lines_parser_free(trial->parser);
    parsed_batch_free(&trial->batch);
    return !failed;
}

/* ---- Recognising ------------------------------------------------------------------------------------------------- */

static bool is_letter(char byte)
{
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || byte == '_' || (byte & 0x80) != 0;
}

/* Whether a word could name a series, and is no number, date or run of cells. */
static bool lines_is_name(struct slice word)
{
    if (word.length == 0 || has_any(word, "\t,;|\"{["))
        return false;
    if (is_letter(word.bytes[0]) || word.bytes[0] == '/')
        return true;
    /* A name such as 1wire or 10.0.0.1.load ends in two letters, and has no colon as a time of day does. */
    return word.length > 2 && is_letter(word.bytes[word.length - 1]) && is_letter(word.bytes[word.length - 2]) &&
           !has_any(word, ":");
}

/* How strongly a row that parses suggests that the file is in the dialect. */
enum likeness {
    LIKE_OTHER,   /* it is more likely part of a table or a log */
    LIKE_ANY,     /* it could equally be a row of a table */
    LIKE_TYPICAL, /* it suggests the dialect, unless it stands under a header */
    LIKE_SURE
};

/* Judges the row that the parser has just taken on trial. */
typedef enum likeness (*likeness_test)(const struct line_parser *parser, struct slice text);

/* Tabs and runs of spaces align a table. */
static bool is_aligned(struct slice text)
{
    return has_any(text, "\t") || memmem(text.bytes, text.length, "  ", 2);
}

/* A log's "2024-03-01T12:00:00Z temp=21.5" parses too. */
static enum likeness influx_likeness(const struct line_parser *parser, struct slice text)
{
    const struct memo_entry *series = memo_entry(&parser->series, parser->latest);
    struct slice measurement = {text.bytes, span_until(text, ',', ' ')};

    if (!lines_is_name(measurement) || has_any(name_index_at(&parser->measurements, series->measurement), "="))
        return text.bytes[measurement.length] == ',' && word_plausible_unit(parser->stamp) ? LIKE_TYPICAL : LIKE_OTHER;
    return parser->stamp.length > 0 && word_plausible_unit(parser->stamp) ? LIKE_SURE : LIKE_TYPICAL;
}

static enum likeness prometheus_likeness(const struct line_parser *parser, struct slice text)
{
    struct slice series = take_span(&text, prometheus_series_length(text));

    if (has_any(series, "{"))
        return LIKE_SURE;

    bool aligned = is_aligned(text);
    bool dated = parser->stamp.length == 0 || word_plausible_unit(parser->stamp) != UNIT_NONE;
    return has_any(series, "_") && dated && !aligned ? LIKE_TYPICAL : LIKE_ANY;
}

static enum likeness graphite_likeness(const struct line_parser *parser, struct slice text)
{
    struct slice series = take_word(&text), path = {series.bytes, span_until(series, ';', ';')};

    bool aligned = is_aligned(text);
    (void)take_word(&text);
    bool dated = slice_is_word(skip_blanks(text), TIME_OF_ARRIVAL) || word_plausible_unit(parser->stamp) != UNIT_NONE;

    if (!lines_is_name(path) || has_any(path, "="))
        return LIKE_OTHER;
    if (path.length < series.length)
        return dated ? LIKE_SURE : LIKE_TYPICAL;
    return has_any(path, ".") && dated && !aligned ? LIKE_TYPICAL : LIKE_ANY;
}

/* A header has several cells, and no number in the last. */
static bool is_header(struct slice text)
{
    size_t start = text.length;
    double number = 0;

    while (start > 0 && !has_any((struct slice){text.bytes + start - 1, 1}, " \t,;|"))
        start--;
    return start > 0 && number_parse(slice_from(text, start), &number) == NUMBER_MALFORMED;
}

static bool lines_recognise(const struct dialect *dialect, likeness_test judge, struct block sample)
{
    struct line_reader *reader = lines_create(dialect, &(struct import_options){.stem = ""});
    size_t rows[LIKE_SURE + 1] = {0}, good = 0;
    bool headed = false;
    struct trial trial;

    trial_begin(&trial, reader, sample);
    while (good + rows[LIKE_OTHER] < ROWS_TRIED && rows[LIKE_OTHER] <= good + BAD_ROWS_AHEAD_MAX &&
           trial_next(&trial)) {
        enum likeness likeness = trial.good ? judge(trial.parser, trial.text) : LIKE_OTHER;
        headed |= good == 0 && !trial.good && is_header(trial.text);
        good += likeness != LIKE_OTHER;
        rows[likeness]++;
    }
    bool tried = trial_end(&trial);
    free(reader);

    if (!tried || trial.comments.stated != UNIT_NONE)
        return tried;
    if (rows[LIKE_OTHER] > good)
        return false;
    return trial.comments.names_format || rows[LIKE_SURE] > 0 ||
           (!headed && rows[LIKE_TYPICAL] > 0 && rows[LIKE_TYPICAL] >= rows[LIKE_ANY]);
}

/* ---- Opening ----------------------------------------------------------------------------------------------------- */

struct poll {
    size_t untimed, timed, votes[UNIT_COUNT];
    struct slice stray; /* for messages: the first time that no unit makes plausible, or else the first time */
};

/* Lets the first rows vote on the unit. If the unit is given, it only checks that some row has a time. */
static bool poll_take(struct line_reader *reader, struct block sample, struct poll *poll)
{
    size_t wanted = reader->options.time_unit == UNIT_NONE ? ROWS_TRIED : 1;
    struct trial trial;

    trial_begin(&trial, reader, sample);
    while (poll->timed < wanted && trial_next(&trial)) {
        struct slice stamp = trial.parser->stamp;
        poll->untimed += trial.good && stamp.length == 0;
        if (!trial.good || stamp.length == 0)
            continue;

        enum time_unit unit = word_plausible_unit(stamp);
        poll->timed++;
        for (size_t i = 0; i < UNIT_COUNT; i++)
            poll->votes[i] += unit == units[i];
        if (poll->stray.length == 0 || (unit == UNIT_NONE && word_plausible_unit(poll->stray) != UNIT_NONE))
            poll->stray = stamp;
    }
    reader->on_trial = false;
    reader->comments = trial.comments;
    reader->base.start = trial.start;
    return trial_end(&trial);
}

/* A few times may dissent, such as that of a torn line. They become bad rows. */
static enum time_unit poll_winner(const struct poll *poll)
{
    size_t plausible = 0;

    for (size_t i = 0; i < UNIT_COUNT; i++)
        plausible += poll->votes[i];
    for (size_t i = 0; i < UNIT_COUNT; i++)
        if (2 * poll->votes[i] > plausible && 2 * poll->votes[i] >= poll->timed)
            return units[i];
    return UNIT_NONE;
}

static void last_comment_read(struct line_reader *reader, struct block block)
{
    struct slice text = block.text;

    while (text.length > 0 && (text.bytes[text.length - 1] == '\n' || text.bytes[text.length - 1] == '\r'))
        text.length--;
    if (!block.last || text.length == 0 || !reader->dialect->read_comment)
        return;

    const char *newline = memrchr(text.bytes, '\n', text.length);
    struct file_comments last = reader->comments;
    reader->dialect->read_comment(slice_trim(slice_from(text, newline ? (size_t)(newline + 1 - text.bytes) : 0)),
                                  &last);
    reader->comments.usual = last.usual;
}

static import_status unit_choose(struct line_reader *reader, struct block sample, struct problem *problem)
{
    struct poll poll = {0};

    reader->sampled = sample.text.length > 0;
    if (reader->sampled && !poll_take(reader, sample, &poll))
        return PROBLEM_NO_MEMORY(problem);
    if (poll.timed == 0 && poll.untimed > 0 && !reader->options.at)
        return PROBLEM(problem, IMPORT_BAD_FILE, "the lines have no times; give theirs with --at, such as --at now");
    last_comment_read(reader, sample);

    enum time_unit known = reader->options.time_unit != UNIT_NONE ? reader->options.time_unit : reader->comments.stated;
    enum time_unit winner = poll_winner(&poll), usual = reader->comments.usual;
    if (known != UNIT_NONE)
        lines_set_unit(reader, known, false);
    else if (winner != UNIT_NONE)
        lines_set_unit(reader, winner, winner != usual);
    else if (poll.timed == 0 || usual != UNIT_NONE)
        lines_set_unit(reader, usual, false);
    else
        return PROBLEM(problem, IMPORT_AMBIGUOUS,
                       "no one unit puts the times, such as '%.*s%s', in 1980-2100; give --time-unit s, ms, us or ns",
                       EXCERPT(poll.stray));
    return IMPORT_OK;
}

/* Copies the origin's names, which until now point into the sample or into the previous reader. */
static bool origin_copy(struct line_reader *reader)
{
    struct origin *origin = &reader->comments.origin;

    if (!buffer_reserve(&reader->texts, origin->database.length + origin->policy.length))
        return false;
    buffer_add(&reader->texts, origin->database.bytes, origin->database.length);
    buffer_add(&reader->texts, origin->policy.bytes, origin->policy.length);
    origin->database.bytes = reader->texts.bytes;
    origin->policy.bytes = reader->texts.bytes + origin->database.length;
    reader->origin = *origin;
    return true;
}

static import_status lines_open(const struct dialect *dialect, const struct reader_request *request,
                                struct reader **reader, struct problem *problem)
{
    struct line_reader *opened = lines_create(dialect, request->options);

    if (opened)
        opened->base.names_series = true;
    if (opened && request->previous)
        opened->comments = ((const struct line_reader *)request->previous)->comments;

    import_status status = opened ? unit_choose(opened, request->sample, problem) : PROBLEM_NO_MEMORY(problem);
    if (opened && !origin_copy(opened))
        status = PROBLEM_NO_MEMORY(problem);
    if (status == IMPORT_AMBIGUOUS && (request->sample.last || dialect != &dialect_prometheus))
        status = IMPORT_BAD_FILE;
    *reader = status == IMPORT_OK || status == IMPORT_AMBIGUOUS ? &opened->base : NULL;
    if (opened && !*reader)
        lines_close(&opened->base);
    return status;
}

/* OpenMetrics ends in "# EOF", which shows that its times are in seconds. */
static import_status lines_disambiguate(struct reader *reader, struct block block, struct problem *problem)
{
    struct line_reader *lines = (struct line_reader *)reader;

    (void)problem;
    last_comment_read(lines, block);
    lines_set_unit(lines, lines->comments.usual, false);
    return lines->unit == UNIT_NONE ? IMPORT_AMBIGUOUS : IMPORT_OK;
}

static bool influx_recognise(struct block sample)
{
    return lines_recognise(&dialect_influx, influx_likeness, sample);
}

static import_status influx_open(const struct reader_request *request, struct reader **reader, struct problem *problem)
{
    return lines_open(&dialect_influx, request, reader, problem);
}

const struct inference infer_influx = {&syntax_influx, influx_recognise, influx_open, NULL};

static bool prometheus_recognise(struct block sample)
{
    return lines_recognise(&dialect_prometheus, prometheus_likeness, sample);
}

static import_status prometheus_open(const struct reader_request *request, struct reader **reader,
                                     struct problem *problem)
{
    return lines_open(&dialect_prometheus, request, reader, problem);
}

const struct inference infer_prometheus = {&syntax_prometheus, prometheus_recognise, prometheus_open,
                                           lines_disambiguate};

static bool graphite_recognise(struct block sample)
{
    return lines_recognise(&dialect_graphite, graphite_likeness, sample);
}

static import_status graphite_open(const struct reader_request *request, struct reader **reader,
                                   struct problem *problem)
{
    return lines_open(&dialect_graphite, request, reader, problem);
}

const struct inference infer_graphite = {&syntax_graphite, graphite_recognise, graphite_open, NULL};
