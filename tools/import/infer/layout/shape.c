/* Sorts a row's cells into kinds, and tries each delimiter on a sample. */
#include "tools/import/infer/layout/shape.h"

#include "tools/import/formats/cell.h"
#include "tools/import/formats/time/spelling.h"
#include "tools/import/infer/time/heading.h"
#include "tools/text/scan.h"

/* Seconds have nine digits from 1973, and nanoseconds nineteen until 2286. */
#define EPOCH_DIGITS_LEAST 9
#define EPOCH_DIGITS_MOST 19

/* Enough rows of data to outvote a preamble. */
#define TRIAL_ROWS 24
/* A preamble seldom fills half of a sample that is longer than this, so the trial starts in the middle. */
#define TRIAL_BYTES 32768
/* Titles and names have spaces too, so blanks must explain this many times the rows that another delimiter does. */
#define BLANKS_HANDICAP 4

size_t comment_length(struct slice line)
{
    if (slice_starts_with(line, "//"))
        return 2;
    return line.length > 0 && (line.bytes[0] == '#' || line.bytes[0] == '%');
}

static bool is_rule(struct slice line)
{
    for (size_t i = 0; i < line.length; i++)
        if (line.bytes[i] == '\0' || !strchr("-=_+*#|:,;\" \t\r", line.bytes[i]))
            return false;
    return true;
}

static bool looks_like_epoch(struct slice number)
{
    size_t digits = count_digits(number);

    return digits >= EPOCH_DIGITS_LEAST && digits <= EPOCH_DIGITS_MOST;
}

static bool is_value(struct slice cell)
{
    return cell_is_number(cell_without_limit(cell)) || slice_is_word(cell, "true") || slice_is_word(cell, "false");
}

struct shape shape_of(const struct splitter *splitter, size_t at)
{
    struct shape shape = {.at = at,
                          .end = splitter->at,
                          .count = splitter->count,
                          .anchor = NO_COLUMN,
                          .first_number = NO_COLUMN,
                          .is_comment = comment_length(splitter->raw) > 0,
                          .is_indented = splitter->count > 0 &&
                                         (splitter->fields[0].length == 0 || slice_starts_with(splitter->raw, "    ")),
                          .is_blank = is_rule(splitter->raw)};
    size_t epoch = NO_COLUMN;

    for (size_t i = 0; i < shape.count && !shape.is_blank; i++) {
        struct slice cell = slice_trim(splitter->fields[i]);
        bool value = is_value(cell), time = !value && cell.length > 0 && looks_like_time(cell);

        time |= cell.length > 1 && cell.bytes[0] == '@' && cell_is_number(slice_from(cell, 1));
        value |= !time && cell_unit(cell).length > 0;
        shape.extent = cell.length > 0 ? i + 1 : shape.extent;
        shape.legible_bytes += value || time ? cell.length : 0;
        shape.numbers += value;
        shape.times += time;
        if (time && shape.anchor == NO_COLUMN)
            shape.anchor = i;
        if (value && shape.first_number == NO_COLUMN)
            shape.first_number = i;
        if (value && epoch == NO_COLUMN && looks_like_epoch(cell))
            epoch = i;
        if (!value && !time && cell.length > 0) {
            shape.words += !cell_is_missing(cell);
            shape.names_time = shape.names_time || names_time(cell);
        }
    }
    if (shape.anchor == NO_COLUMN && epoch != NO_COLUMN) {
        shape.anchor = epoch;
        shape.numbers--;
        shape.times++;
    }
    return shape;
}

void shape_load(struct splitter *splitter, const struct shape *shape)
{
    splitter_seek(splitter, shape->at);
    if (splitter_next(splitter) != SPLIT_ROW)
        splitter->count = 0;
}

struct trial {
    size_t rows;  /* with a time and a number, or the like */
    size_t bytes; /* the bytes that were read as numbers or times */
    size_t fields;
};

static struct trial delimiter_try(struct block sample, char delimiter, struct splitter *splitter)
{
    struct trial trial = {0};

    splitter_begin(splitter, sample, delimiter);
    while (trial.rows < TRIAL_ROWS && splitter->at < TRIAL_BYTES) {
        size_t at = splitter->at;
        enum split split = splitter_next(splitter);
        if (split == SPLIT_END || split == SPLIT_OPEN || split == SPLIT_NO_MEMORY)
            break;
        trial.rows += split == SPLIT_WIDE;
        if (split != SPLIT_ROW || splitter->count < 2)
            continue;

        struct shape shape = shape_of(splitter, at);
        trial.rows += !shape.is_comment && shape.times + shape.numbers > 1;
        trial.bytes += shape.is_comment ? 0 : shape.legible_bytes;
        trial.fields += shape.count;
    }
    return trial;
}

static struct block middle_of(struct block sample)
{
    struct slice half = slice_from(sample.text, sample.text.length / 2);
    const char *end = sample.text.length > TRIAL_BYTES ? memchr(half.bytes, '\n', half.length - 1) : NULL;

    return end ? (struct block){slice_from(half, (size_t)(end - half.bytes) + 1), sample.last} : sample;
}

static struct trial delimiter_choose(struct block sample, struct splitter *splitter, char *chosen)
{
    size_t seen = sample.text.length < TRIAL_BYTES ? sample.text.length : TRIAL_BYTES;
    struct trial best = {0};

    *chosen = ',';
    for (const char *delimiter = ",;\t|"; *delimiter; delimiter++) {
        if (!memchr(sample.text.bytes, *delimiter, seen))
            continue;
        struct trial trial = delimiter_try(sample, *delimiter, splitter);
        if (trial.rows != best.rows     ? trial.rows > best.rows
            : trial.bytes != best.bytes ? trial.bytes > best.bytes
                                        : trial.fields > best.fields) {
            best = trial;
            *chosen = *delimiter;
        }
    }
    if (best.rows * BLANKS_HANDICAP >= TRIAL_ROWS)
        return best;

    struct trial blanks = delimiter_try(sample, DELIMITER_BLANKS, splitter);
    if (blanks.rows <= best.rows * BLANKS_HANDICAP || (best.rows == 0 && blanks.bytes <= best.bytes))
        return best;
    *chosen = DELIMITER_BLANKS;
    return blanks;
}

char delimiter_detect(struct block sample, struct splitter *splitter)
{
    struct block middle = middle_of(sample);
    char delimiter = 0;

    /* Spreadsheets write and obey a first line such as sep=; */
    if (sample.text.length > strlen("sep=;") && strncasecmp(sample.text.bytes, "sep=", strlen("sep=")) == 0) {
        delimiter = sample.text.bytes[strlen("sep=")];
        if (delimiter > ' ' && delimiter != '"' && delimiter_try(middle, delimiter, splitter).rows > 0)
            return delimiter;
    }
    if (delimiter_choose(middle, splitter, &delimiter).rows == 0 && middle.text.length < sample.text.length)
        delimiter_choose(sample, splitter, &delimiter);
    return delimiter;
}
