/* Filters the inverted index's postings, one id range at a time, with a bitmap of the ids that are still candidates.
 *
 * The index has no term for a missing label. A matcher therefore looks up its odd values: those for which it gives the
 * opposite answer than for the empty value. It then keeps only their ids, or drops only those. The cheapest matcher
 * goes first, and once few candidates are left, their names are read in place of the index. */
#include "query/select/by_label.h"

#include <string.h>

#include "engine/index/inverted_index.h"
#include "engine/index/labels.h"

/* Costs are counted in bytes of ids to decode, which take a nanosecond or two each. */
#define NAME_COST 512   /* reading a name and splitting it */
#define SEEK_COST 2048  /* finding a term */
#define BLOCK_COST 8192 /* trying a block's terms */
#define ID_RANGE_WORDS (ID_RANGE_MAX_NAMES / 64)

struct postings_filter {
    struct name_view *view;
    const matcher_list *matchers;
    LIST(uint32_t) kept;

    struct id_range range;
    uint32_t words, candidate_count;
    uint64_t costs[TSDB_MATCHERS_MAX];
    bool applied[TSDB_MATCHERS_MAX];
    uint64_t candidates[ID_RANGE_WORDS], odd[ID_RANGE_WORDS];

    struct term_walk walk;
    struct term target;
    struct labels labels; /* of a tag; for a metric, `texts` holds its name */
};

/* ---- One matcher's terms ----------------------------------------------------------------------------------------- */

/* Visits the terms that a literal covers: among a label's values or, with a NULL label, among the names. */
typedef tsdb_status (*range_visit)(struct postings_filter *filter, size_t index, const char *label, bool is_prefix);

/* Seeks to each of a matcher's literals that has terms, and calls `visit` with the filter's target set to that
 * literal. */
static tsdb_status ranges_visit(struct postings_filter *filter, size_t index, range_visit visit)
{
    static const struct literal everything = {"", true};
    const struct matcher *matcher = &filter->matchers->items[index];
    const struct literal *literals = matcher->literals.list.items;
    size_t count = matcher->literals.list.count;
    tsdb_status status = TSDB_OK;

    /* The odd values are then those that do not fit the pattern. They may be anywhere, but .* has none. */
    if (matcher->fits_empty) {
        count = matcher->literals.certain && literals[0].is_prefix ? 0 : 1;
        literals = &everything;
    }
    bool among_names = !matcher->label || strcmp(matcher->label, PLAIN_LABEL) == 0;
    for (int pass = among_names ? 0 : 1; pass < (matcher->label ? 2 : 1); pass++) {
        const char *label = pass == 0 ? NULL : matcher->label;
        for (size_t i = 0; status == TSDB_OK && i < count; i++) {
            if (!term_make(label, literals[i].text, &filter->target))
                continue;
            status = term_walk_seek(&filter->walk, &filter->target);
            if (status == TSDB_OK && term_walk_within(&filter->walk, &filter->target) &&
                (literals[i].is_prefix || filter->walk.term.length == filter->target.length))
                status = visit(filter, index, label, literals[i].is_prefix);
        }
    }
    return status;
}

static tsdb_status range_weigh(struct postings_filter *filter, size_t index, const char *label, bool is_prefix)
{
    uint32_t first_block = filter->walk.block;

    (void)label;
    filter->costs[index] += SEEK_COST + filter->walk.ids.size;
    tsdb_status status = is_prefix ? term_walk_skip(&filter->walk, &filter->target) : TSDB_OK;
    filter->costs[index] += (uint64_t)(filter->walk.block - first_block) * BLOCK_COST;
    return status;
}

static tsdb_status term_mark(struct postings_filter *filter, const struct matcher *matcher, const char *label)
{
    const struct term *term = &filter->walk.term;
    bool fits;

    if (!label && matcher->label) {
        labels_parse((struct bytes){(const uint8_t *)term->text, term->length}, &filter->labels);
        if (filter->labels.is_set)
            return TSDB_OK;
    }
    tsdb_status status = matcher_fits(matcher, term->text + term_lead(label), &fits);
    if (status != TSDB_OK || fits == matcher->fits_empty)
        return status;

    struct id_reader reader = id_reader_start(&filter->walk);
    for (uint32_t offset; id_reader_next(&reader, &offset);)
        filter->odd[offset / 64] |= UINT64_C(1) << offset % 64;
    return id_reader_finish(&reader, &filter->walk);
}

static tsdb_status range_mark(struct postings_filter *filter, size_t index, const char *label, bool is_prefix)
{
    tsdb_status status;

    do {
        status = term_mark(filter, &filter->matchers->items[index], label);
        if (status == TSDB_OK && is_prefix)
            status = term_walk_next(&filter->walk);
    } while (status == TSDB_OK && is_prefix && term_walk_within(&filter->walk, &filter->target));
    return status;
}

static bool holds_if_missing(const struct matcher *matcher)
{
    return matcher->fits_empty != matcher->negated;
}

static tsdb_status matcher_apply(struct postings_filter *filter, size_t index)
{
    uint64_t flip = holds_if_missing(&filter->matchers->items[index]) ? UINT64_MAX : 0;

    memset(filter->odd, 0, filter->words * sizeof *filter->odd);
    tsdb_status status = ranges_visit(filter, index, range_mark);

    filter->applied[index] = true;
    filter->candidate_count = 0;
    for (uint32_t word = 0; word < filter->words; word++) {
        filter->candidates[word] &= filter->odd[word] ^ flip;
        if (filter->candidates[word])
            filter->candidate_count += (uint32_t)__builtin_popcountll(filter->candidates[word]);
    }
    return status;
}

/* ---- One id range ------------------------------------------------------------------------------------------------ */

static bool names_cost_less(const struct postings_filter *filter, uint64_t cost)
{
    return (uint64_t)filter->candidate_count * NAME_COST <= cost;
}

/* Picks the cheapest matcher that is left. Those that need the label to be present come first, as they leave fewer
 * candidates. */
static size_t matcher_next(const struct postings_filter *filter)
{
    size_t best = 0;
    uint64_t least = UINT64_MAX;

    for (size_t i = 0; i < filter->matchers->count; i++) {
        uint64_t order = (uint64_t)holds_if_missing(&filter->matchers->items[i]) << 63 | filter->costs[i];
        if (!filter->applied[i] && order < least) {
            least = order;
            best = i;
        }
    }
    return best;
}

/* Applies matchers through the index for as long as that pays, and gives how many are left. */
static tsdb_status index_apply(struct postings_filter *filter, size_t *left)
{
    size_t count = *left = filter->matchers->count;

    memset(filter->applied, 0, count * sizeof *filter->applied);
    memset(filter->costs, 0, count * sizeof *filter->costs);
    if (names_cost_less(filter, count * SEEK_COST))
        return TSDB_OK;

    tsdb_status status = term_walk_open(filter->view, filter->range, &filter->walk);
    bool has_choice = count > 1 || filter->candidate_count < filter->range.count;
    for (size_t i = 0; status == TSDB_OK && has_choice && i < count; i++) {
        status = ranges_visit(filter, i, range_weigh);
        if (filter->costs[i] == 0 && !holds_if_missing(&filter->matchers->items[i])) {
            filter->candidate_count = 0;
            break;
        }
    }
    for (; status == TSDB_OK && *left > 0; --*left) {
        size_t next = matcher_next(filter);
        if (names_cost_less(filter, filter->costs[next]))
            break;
        status = matcher_apply(filter, next);
    }
    return status;
}

/* Tries the matchers that the index has not applied. */
static tsdb_status name_passes(struct postings_filter *filter, uint32_t id, bool *passes)
{
    struct bytes name;
    tsdb_status status = name_view_read(filter->view, id, &name);

    *passes = status == TSDB_OK;
    if (status == TSDB_OK && filter->view->kind == TSDB_TAG)
        labels_parse(name, &filter->labels);
    else if (status == TSDB_OK)
        ((char *)memcpy(filter->labels.texts, name.data, name.size))[name.size] = '\0';
    for (size_t i = 0; status == TSDB_OK && *passes && i < filter->matchers->count; i++) {
        const struct matcher *matcher = &filter->matchers->items[i];
        bool fits = !matcher->negated;
        if (!filter->applied[i])
            status = matcher_fits(
                matcher, matcher->label ? labels_value(&filter->labels, matcher->label) : filter->labels.texts, &fits);
        *passes = fits != matcher->negated;
    }
    return status;
}

static tsdb_status id_range_filter(struct postings_filter *filter)
{
    size_t left;
    tsdb_status status = index_apply(filter, &left);

    if (status == TSDB_OK && filter->candidate_count > 0)
        status = LIST_RESERVE(&filter->kept, filter->candidate_count);
    if (status != TSDB_OK || filter->candidate_count == 0)
        return status;

    uint32_t *ids = filter->kept.items + filter->kept.count;
    size_t count = bitmap_list(filter->candidates, filter->words, filter->range.first, ids);
    for (size_t i = 0; status == TSDB_OK && i < count; i++) {
        bool passes = true;
        if (left > 0)
            status = name_passes(filter, ids[i], &passes);
        if (passes)
            filter->kept.items[filter->kept.count++] = ids[i];
    }
    return status;
}

/* Makes the set's ids in an id range the candidates, if they have names. They begin at `*place`. */
static tsdb_status id_range_enter(struct postings_filter *filter, struct id_range range, const struct id_set *set,
                                  uint32_t *place)
{
    struct id_range_header header = {.counts.ids = set->ids ? 0 : range.count};
    tsdb_status status =
        !set->ids && filter->view->removed > 0 ? id_range_header_read(filter->view, range, &header) : TSDB_OK;

    filter->range = range;
    filter->words = (range.count + 63) / 64;
    filter->candidate_count = 0;
    memset(filter->candidates, 0, filter->words * sizeof *filter->candidates);
    for (struct id_range run; id_range_next_run(&header, &run); filter->candidate_count += run.count)
        bits_fill(filter->candidates, run.first, run.count);
    for (; set->ids && *place < set->count && set->ids[*place] - range.first < range.count; ++*place) {
        uint32_t offset = set->ids[*place] - range.first;
        filter->candidates[offset / 64] |= UINT64_C(1) << offset % 64;
        filter->candidate_count++;
    }
    return status;
}

tsdb_status pick_by_label(struct name_view *view, const matcher_list *matchers, struct id_set *set)
{
    if (matchers->count == 0 || set->count == 0)
        return TSDB_OK;

    struct postings_filter *filter = malloc(sizeof *filter);
    tsdb_status status = TSDB_OK;
    uint32_t place = 0, total = view->count;

    if (!filter)
        return FAIL_NO_MEMORY();
    /* The rest is large, and is set before each use. */
    memset(filter, 0, offsetof(struct postings_filter, costs));
    filter->view = view;
    filter->matchers = matchers;
    for (struct id_range range = id_range_at(0, total); status == TSDB_OK && range.count > 0;
         range = id_range_after(range, total)) {
        status = id_range_enter(filter, range, set, &place);
        if (status == TSDB_OK)
            status = id_range_filter(filter);
    }
    id_set_adopt(set, filter->kept.items, filter->kept.count, total);
    free(filter);
    return status;
}
