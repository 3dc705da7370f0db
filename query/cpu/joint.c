/* Joint histograms on the CPU. A tag's vectors that share their times need no join: their rows line up. */
#include "codec_gpu/cpu/vector_codec.h"
#include "codec_gpu/runtime/threads.h"
#include "query/cpu/work.h"

/* About 0.2 ms of work. */
#define SETS_PER_THREAD 32

struct member {
    struct vector vector;
    uint32_t place;
    uint16_t index, axis;
};

struct matching {
    struct cell_counts *counts;
    const struct scan_range *batch;
    LIST(struct member) members; /* in the end, those of whole sets, axis by axis */
};

static tsdb_status member_add(void *context, uint32_t place, const struct vector *vector, uint32_t index)
{
    struct matching *matching = context;
    uint32_t axis = joint_axis_of(&matching->counts->spec->joint, vector->first_series);

    return LIST_PUSH(&matching->members, ((struct member){*vector, place, (uint16_t)index, (uint16_t)axis}));
}

static int by_tag_start_and_axis(const void *left, const void *right)
{
    const struct member *a = left, *b = right;

    if (series_tag(a->vector.first_series) != series_tag(b->vector.first_series))
        return a->vector.first_series < b->vector.first_series ? -1 : 1;
    if (a->vector.first_time != b->vector.first_time)
        return a->vector.first_time < b->vector.first_time ? -1 : 1;
    return a->axis - b->axis;
}

static const uint8_t *member_chunk(const struct matching *matching, const struct member *member)
{
    return matching->batch->plan->chunks.items[member->place].bytes;
}

static bool starts_set(const struct matching *matching, size_t first, uint32_t axes)
{
    const struct member *set = &matching->members.items[first];
    bool whole = first + axes <= matching->members.count;

    for (uint32_t axis = 0; whole && axis < axes; axis++)
        whole = set[axis].axis == axis && !(set[axis].vector.traits & TRAIT_STRADDLES) &&
                series_tag(set[axis].vector.first_series) == series_tag(set->vector.first_series) &&
                vectors_share_times(member_chunk(matching, set), &set->vector, member_chunk(matching, &set[axis]),
                                    &set[axis].vector);
    return whole;
}

static tsdb_status sets_find(struct matching *matching, uint32_t axes)
{
    struct member *members = matching->members.items;
    tsdb_status status = TSDB_OK;
    size_t kept = 0;

    qsort(members, matching->members.count, sizeof *members, by_tag_start_and_axis);
    for (size_t i = 0; status == TSDB_OK && i < matching->members.count;) {
        if (starts_set(matching, i, axes)) {
            memmove(members + kept, members + i, axes * sizeof *members);
            kept += axes;
            i += axes;
        } else {
            status = plan_mark(matching->batch->plan, members[i].place, members[i].index, members[i].vector.rows);
            i++;
        }
    }
    matching->members.count = kept;
    return status;
}

static codec_status set_count(void *context, size_t index, unsigned worker)
{
    const struct matching *matching = context;
    const struct joint *joint = &matching->counts->spec->joint;
    const struct member *set = &matching->members.items[index * joint->axis_count];
    const struct cpu_codec *codec = cpu_codec();
    struct slicing slicing = slicing_of(&matching->batch->filter, (struct buckets){0}, &set->vector);
    struct folded folded[VECTOR_ROWS] = {0};
    struct decoded_values values;
    uint64_t words[VECTOR_ROWS], *counters = cell_counts_of(matching->counts, worker);
    const struct row_times times = {(int64_t *)words, 0, set->vector.rows, set->vector.first_time, 0};

    if (!slicing.whole && !codec->decode_keys(member_chunk(matching, set), &set->vector, NULL, (int64_t *)words))
        return plan_fail_vector(matching->batch->plan, set->place);
    struct slice slice =
        slicing.whole ? (struct slice){0, 0, times.rows} : slice_at(&slicing, (struct buckets){0}, &times, 0);
    for (uint32_t axis = 0; axis < joint->axis_count; axis++) {
        const struct bins bins = joint->axes[axis];
        if (!codec->decode_values(member_chunk(matching, &set[axis]), &set[axis].vector, &values))
            return plan_fail_vector(matching->batch->plan, set[axis].place);
        codec->values_to_bits(&values, set->vector.rows, words);
        for (uint32_t row = slice.begin; row < slice.end; row++)
            fold_value(&folded[row], &bins, words[row]);
    }
    for (uint32_t row = slice.begin; row < slice.end; row++)
        counters[folded_counter(joint, folded[row])]++;
    return CODEC_OK;
}

tsdb_status cpu_fuse_sets(struct cpu_work *work, const struct scan_range *batch)
{
    struct matching matching = {.counts = &work->counts, .batch = batch};
    uint32_t axes = work->pass->spec.joint.axis_count;
    tsdb_status status = TSDB_OK;

    for (size_t task = 0; status == TSDB_OK && task < batch_tasks(batch); task++)
        status = task_visit(batch, task, member_add, &matching);
    if (status == TSDB_OK && matching.members.count > 0)
        status = sets_find(&matching, axes);
    size_t sets = matching.members.count / MAX(axes, 1);
    if (status == TSDB_OK && sets > 0)
        status = parallel_for(threads_for(work->counts.threads, sets, SETS_PER_THREAD), sets, set_count, &matching);
    free(matching.members.items);
    return status;
}

/* Finds the group of each axis of a group's tag, from a time on. Returns false if one is missing. */
static bool axes_find(const struct joint *joint, const struct grouped_rows *rows, size_t group, int64_t time,
                      struct row_group *axes)
{
    const struct row_group *groups = rows->groups.items;
    uint32_t tag = series_tag(groups[group].key), found = 0;

    while (group > 0 && series_tag(groups[group - 1].key) == tag)
        group--;
    for (; group < rows->groups.count && series_tag(groups[group].key) == tag; group++) {
        struct row_group rest = groups[group];
        uint32_t axis = joint_axis_of(joint, rest.key);
        for (uint32_t left = rest.end - rest.begin; left > 1; left -= left / 2)
            rest.begin += rows->times[rest.begin + left / 2] <= time ? left / 2 : 0;
        axes[axis] = rest;
        found += axis < joint->axis_count;
    }
    return found == joint->axis_count;
}

tsdb_status cpu_join(const struct cell_counts *counts, const struct grouped_rows *rows, size_t group,
                     struct row_group part, uint64_t *counters, struct state_list *sparse)
{
    const struct joint *joint = &counts->spec->joint;
    const struct state one = state_of_times(0, 0, 1);
    const int64_t *times = rows->times;
    struct row_group axes[JOINT_MAX_AXES + 1] = {{0}};
    tsdb_status status = TSDB_OK;

    if (joint_axis_of(joint, part.key) != 0 || !axes_find(joint, rows, group, times[part.begin], axes))
        return TSDB_OK;
    for (size_t row = part.begin; status == TSDB_OK && row < part.end; row++) {
        struct folded folded = {0};
        uint32_t axis = 0;
        for (; axis < joint->axis_count; axis++) {
            struct row_group *rest = &axes[axis];
            while (rest->begin < rest->end && times[rest->begin] < times[row])
                rest->begin++;
            if (rest->begin == rest->end || times[rest->begin] != times[row])
                break;
            fold_value(&folded, &joint->axes[axis], rows->values[rest->begin]);
        }
        if (axis == joint->axis_count && cell_counts_defers(counts, counters, folded))
            status = state_list_add(sparse, folded.key, &one);
    }
    return status;
}
