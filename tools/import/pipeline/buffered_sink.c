/* Gathers a small file's points, up to a limit. */
#include "tools/import/pipeline/buffered_sink.h"

/* Tens of thousands of label sets. */
#define NAME_BYTES_MAX ((size_t)2 << 20)

static import_status buffered_sink_name(struct sink *sink, tsdb_kind kind, struct slice name, uint32_t *id,
                                        struct problem *problem)
{
    struct name_index *names = &((struct buffered_sink *)sink)->points.names[kind];

    if (names->bytes > NAME_BYTES_MAX)
        return IMPORT_AGAIN;
    return name_index_add(names, name, id) ? IMPORT_OK : PROBLEM_NO_MEMORY(problem);
}

static import_status buffered_sink_put(struct sink *sink, uint64_t turn, const struct parsed_batch *points,
                                       struct problem *problem)
{
    struct buffered_sink *buffered = (struct buffered_sink *)sink;

    (void)turn;
    if (buffered->points.count + points->count > buffered->point_limit)
        return IMPORT_AGAIN;
    return parsed_batch_append(&buffered->points, points) ? IMPORT_OK : PROBLEM_NO_MEMORY(problem);
}

static void buffered_sink_discard(struct sink *sink)
{
    struct parsed_batch *points = &((struct buffered_sink *)sink)->points;

    name_index_free(&points->names[TSDB_TAG]);
    name_index_free(&points->names[TSDB_METRIC]);
    points->count = 0;
}

struct buffered_sink buffered_sink_empty(size_t point_limit)
{
    return (struct buffered_sink){
        .sink = {.name = buffered_sink_name, .put = buffered_sink_put, .discard = buffered_sink_discard},
        .point_limit = point_limit};
}

void buffered_sink_free(struct buffered_sink *buffered)
{
    parsed_batch_free(&buffered->points);
}
