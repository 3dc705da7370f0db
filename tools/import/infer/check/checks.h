/* What the files of the check share. */
#ifndef TOOLS_IMPORT_INFER_CHECK_CHECKS_H
#define TOOLS_IMPORT_INFER_CHECK_CHECKS_H

#include "tools/import/infer/check/fit.h"
#include "tools/import/infer/columns/statistics.h"

/* A refusal while it is being worded. */
struct question {
    const struct sample *sample;
    struct buffer text;
};

/* question.c */

/* Begins "line 7: the column 'x' ", for a column and a row of the sample, or with NULL its first row. */
struct question question_begin(const struct sample *sample, const struct timed_row *row, size_t column);

/* Adds words, and then an option with a list of columns. */
void question_add(struct question *question, const char *words, const char *option, const size_t *columns,
                  size_t count);

/* Adds words, and then the --tag-column that names the schema's keys, with `toggled` added or taken out. */
void question_add_keys(struct question *question, const char *words, size_t toggled);

/* Frees the question, and returns IMPORT_BAD_FILE with its text as the problem. */
import_status question_ask(struct question *question, struct problem *problem);

/* times.c */

/* Looks for times that count from another origin, and for a time, a part of one or a zone that is left unused. It may
 * change the time format, and then gathers the sample again. */
import_status times_check(struct sample *sample, struct problem *problem);

/* splits.c */

/* Takes from the keys an id that numbers the rows, which would hide all clashes. */
void row_ids_drop(const struct sample *sample);

/* Looks for keys that cut one sensor's series into several. */
import_status splits_check(const struct sample *sample, struct problem *problem);

/* clashes.c */

/* Adds the keys that keep clashing rows apart, and else leaves advice in the schema. */
void clashes_settle(const struct sample *sample);

/* merges.c */

/* Looks for several sensors that share a series without clashing. */
import_status merges_check(const struct sample *sample, struct problem *problem);

/* quantities.c */

/* Looks for several quantities that share a series, as a column of units shows. Unless this is the `last` chance, it
 * only tries other schemas. */
import_status quantities_check(const struct sample *sample, bool last, struct problem *problem);

/* key_columns.c */

/* Whether the column has text in every row, of a kind that could name a sensor. */
bool may_be_name(const struct sample *sample, size_t column);

/* Whether it has a whole number in every row, and could become a key. */
bool is_whole(const struct sample *sample, size_t column);

/* Whether its name is that of a state, such as "status". */
bool is_state(const struct sample *sample, size_t column);

static inline bool is_text(const struct sample *sample, size_t column)
{
    return !statistics_is_numeric(sample_statistics(sample, column));
}

/* Whether the column has no use yet, and could become a key. */
static inline bool is_open(const struct sample *sample, size_t column)
{
    const struct schema *schema = sample->schema;

    return schema->columns[column].use == USE_OPEN && sample_statistics(sample, column)->filled > 0 &&
           schema->key_count < KEYS_MAX;
}

#endif
