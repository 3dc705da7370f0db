/* Lays out a partial result's rows. */
#include "query/partial/partial_result.h"

tsdb_status text_add(text_list *list, const char *text)
{
    size_t size = text ? strlen(text) + 1 : 1;
    tsdb_status status = LIST_RESERVE(list, size);

    if (status == TSDB_OK) {
        memcpy(list->items + list->count, text ? text : "", size);
        list->count += size;
    }
    return status;
}

static const char *text_or_null(const char *text)
{
    return *text ? text : NULL;
}

static tsdb_grouping partial_result_grouping(const struct partial_result *part)
{
    return (tsdb_grouping){.size = sizeof(tsdb_grouping),
                           .aggregates = part->text[TEXT_AGGREGATES],
                           .every = text_or_null(part->text[TEXT_EVERY]),
                           .zone = text_or_null(part->text[TEXT_ZONE]),
                           .closed = text_or_null(part->text[TEXT_CLOSED]),
                           .fill = text_or_null(part->text[TEXT_FILL]),
                           .offset = text_or_null(part->text[TEXT_OFFSET]),
                           .cycle = text_or_null(part->text[TEXT_CYCLE]),
                           .fill_limit = text_or_null(part->text[TEXT_FILL_LIMIT]),
                           .width = part->question.width,
                           .origin = part->question.origin,
                           .flags = part->question.flags};
}

static tsdb_status aggregate_shape(struct partial_result *part)
{
    const struct span *span = &part->grouping.span;
    tsdb_grouping wanted = partial_result_grouping(part);
    tsdb_status status = grouping_parse(&wanted, &part->grouping);

    part->name_words = (uint32_t)part->question.columns;
    part->key_words = part->name_words + (span->cycle.count > 0 ? span->cycle.count : span_is_set(span));
    part->state_words = grouping_state_places(&part->grouping, part->state_places);
    part->row_words = part->key_words + part->state_words + part->grouping.spec.spare_columns;
    return status;
}

tsdb_status partial_result_shape(struct partial_result *part)
{
    const struct question *question = &part->question;
    size_t count = 0;

    for (size_t at = 0; at < part->texts.count && count < QUESTION_TEXTS_MAX; at += strlen(part->texts.items + at) + 1)
        part->text[count++] = part->texts.items + at;
    if (question->kind >= PARTIAL_KINDS || count < TEXT_COLUMNS || count - TEXT_COLUMNS != question->columns ||
        (question->kind != PARTIAL_AGGREGATE && (question->columns == 0 || question->columns % 2 != 0)))
        return FAIL(TSDB_DAMAGED, "the partial result states no valid question");
    part->key_words = 1;
    part->row_words = 2;
    return question->kind == PARTIAL_AGGREGATE ? aggregate_shape(part) : TSDB_OK;
}

int partial_result_compare(const struct partial_result *part, const uint64_t *a, const uint64_t *b)
{
    for (uint32_t i = 0; i < part->key_words; i++) {
        bool is_time = part->question.kind == PARTIAL_AGGREGATE && i == part->name_words;
        if (a[i] != b[i])
            return (is_time ? (int64_t)a[i] < (int64_t)b[i] : a[i] < b[i]) ? -1 : 1;
    }
    return 0;
}

struct group_state partial_result_state(const struct partial_result *part, const uint64_t *row)
{
    uint64_t words[STATE_WORDS] = {0};
    struct group_state state;

    for (uint32_t i = 0; i < part->state_words; i++)
        words[part->state_places[i]] = row[part->key_words + i];
    memcpy(&state, words, sizeof state);
    return state;
}

void partial_result_state_put(const struct partial_result *part, uint64_t *row, const struct group_state *state)
{
    for (uint32_t i = 0; i < part->state_words; i++)
        row[part->key_words + i] = state_word(&state->full.base, part->state_places[i]);
}

void partial_result_renumber(const struct partial_result *part, uint64_t *row, const uint32_t *numbers)
{
    for (uint32_t i = 0; i < part->name_words; i++)
        row[i] = numbers[row[i]];
}

void partial_result_free(struct partial_result *part)
{
    free(part->texts.items);
    free(part->names.items);
    free(part->words.items);
    free(part->sources.items);
    grouping_free(&part->grouping);
}
