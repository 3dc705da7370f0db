/* Words the check's refusals, with options that can be pasted into a shell. */
#include "tools/import/infer/check/checks.h"
#include "tools/import/schema/describe.h"

#include <inttypes.h>

struct question question_begin(const struct sample *sample, const struct timed_row *row, size_t column)
{
    struct question question = {.sample = sample};

    buffer_add_format(&question.text, "line %" PRIu64 ": the column '%.*s%s' ",
                      sample_line(sample, row ? row : sample->rows),
                      EXCERPT(schema_column_name(sample->schema, column)));
    return question;
}

void question_add(struct question *question, const char *words, const char *option, const size_t *columns, size_t count)
{
    buffer_add_format(&question->text, "%s%s ", words, option);
    describe_option(&question->text, question->sample->schema, columns, count);
}

void question_add_keys(struct question *question, const char *words, size_t toggled)
{
    const struct schema *schema = question->sample->schema;
    size_t keys[KEYS_MAX], count = 0;

    for (size_t i = 0; i < schema->width && count < KEYS_MAX; i++)
        if ((schema->columns[i].use == USE_KEY) != (i == toggled))
            keys[count++] = i;
    question_add(question, words, "--tag-column", keys, count);
}

import_status question_ask(struct question *question, struct problem *problem)
{
    problem_describe(problem, "%s", buffer_text(&question->text));
    buffer_free(&question->text);
    return IMPORT_BAD_FILE;
}
