/* Lists attributes as labels, and keeps them all where their names meet: series that were sent apart stay apart. */
#include "tools/server/routes/otlp/tags.h"

#include "tools/server/routes/otlp/names.h"
#include "tools/server/routes/otlp/values.h"
#include "tools/server/routes/prometheus/naming.h"

#include <stdlib.h>

#define SCOPE_PREFIX "otel_scope_"
#define DISPLACED_PREFIX "exported_"

/* The memory that an attribute takes on its way, in buffers that grow by doubling. */
#define ATTRIBUTE_BYTES (4 * sizeof(struct attribute))

/* Where labels of one name meet, the one of the first rank keeps it. */
enum rank { RANK_OWN, RANK_POINT, RANK_SCOPE, RANK_RESOURCE };

/* The first byte of a key in the memo. */
enum { KEY_RESOURCE, KEY_SCOPE, KEY_POINT, KEY_TARGET };

struct attribute {
    struct label label;
    enum rank rank;
    struct slice key; /* as it was sent */
};

static struct slice contents(const struct buffer *buffer)
{
    return (struct slice){buffer->length > 0 ? buffer->bytes : "", buffer->length};
}

/* ---- Listing attributes ------------------------------------------------------------------------------------------ */

static void own_add(struct buffer *list, const char *name, struct slice value)
{
    buffer_add(list, &(struct attribute){{slice_of(name), value}, RANK_OWN, slice_of(name)}, sizeof(struct attribute));
}

static bool attributes_add(struct tagger *tagger, struct arena *arena, struct attributes sent, enum rank rank,
                           struct buffer *list)
{
    struct buffer *text = &tagger->text;

    for (size_t i = 0; i < sent.count; i++) {
        const Otlp__KeyValue *pair = arena_unpack(arena, &otlp__key_value__descriptor, slice_of_field(sent.packed[i]));
        if (!pair)
            return false;

        struct attribute attribute = {.rank = rank, .key = slice_of_field(pair->key)};
        otlp_label_name(text, rank == RANK_SCOPE ? SCOPE_PREFIX : "", attribute.key);
        if (!arena_copy(arena, text, &attribute.label.name))
            return false;
        text->length = 0;
        if (!otlp_value_add(arena, pair->value, text) || !arena_copy(arena, text, &attribute.label.value))
            return false;
        buffer_add(list, &attribute, sizeof attribute);
    }
    return !list->failed || budget_fail(tagger->budget);
}

/* Removes the attributes with this key, and gives the value of the last. */
static struct slice attribute_take(struct buffer *list, const char *key)
{
    struct attribute *attributes = (struct attribute *)list->bytes;
    struct slice value = slice_of("");
    size_t kept = 0;

    for (size_t i = 0; i < list->length / sizeof *attributes; i++)
        if (slices_are_equal(attributes[i].key, slice_of(key)))
            value = attributes[i].label.value;
        else
            attributes[kept++] = attributes[i];
    list->length = kept * sizeof *attributes;
    return value;
}

/* ---- The memo ---------------------------------------------------------------------------------------------------- */

static void key_begin(struct tagger *tagger, char kind, uint32_t parent)
{
    tagger->key.length = 0;
    buffer_add_byte(&tagger->key, kind);
    buffer_add(&tagger->key, &parent, sizeof parent);
}

static void key_add(struct tagger *tagger, struct slice part)
{
    buffer_add(&tagger->key, &(uint32_t){(uint32_t)part.length}, sizeof(uint32_t));
    buffer_add(&tagger->key, part.bytes, part.length);
}

static bool key_number(struct tagger *tagger, uint32_t tag, uint32_t *number)
{
    *number = tagger->key.failed ? MEMO_NONE : memo_find(tagger->memo, contents(&tagger->key));
    if (*number == MEMO_NONE && !tagger->key.failed && budget_take(tagger->budget, tagger->key.length))
        *number = memo_add(tagger->memo, contents(&tagger->key), (struct memo_entry){.tag = tag});
    return *number != MEMO_NONE || budget_fail(tagger->budget);
}

/* ---- Resources and scopes ---------------------------------------------------------------------------------------- */

/* Without an instance, only the other attributes tell one sender's series from another's, so each series gets them. */
bool tagger_enter_resource(struct tagger *tagger, struct slice packed)
{
    struct buffer *shared = &tagger->shared, *others = &tagger->target;

    arena_rewind(&tagger->of_resource);
    shared->length = others->length = 0;

    const Otlp__Resource *resource = arena_unpack(&tagger->of_resource, &otlp__resource__descriptor, packed);
    if (!resource || !budget_take(tagger->budget, resource->n_attributes * ATTRIBUTE_BYTES) ||
        !attributes_add(tagger, &tagger->of_resource, (struct attributes){resource->attributes, resource->n_attributes},
                        RANK_RESOURCE, others))
        return false;

    struct slice instance = attribute_take(others, "service.instance.id"), job = attribute_take(others, "service.name");
    struct slice space = job.length > 0 ? attribute_take(others, "service.namespace") : job;
    tagger->text.length = 0;
    buffer_add(&tagger->text, space.bytes, space.length);
    buffer_add(&tagger->text, "/", space.length > 0);
    buffer_add(&tagger->text, job.bytes, job.length);
    if (!arena_copy(&tagger->of_resource, &tagger->text, &job))
        return false;
    if (job.length > 0)
        own_add(shared, "job", job);
    if (instance.length > 0)
        own_add(shared, "instance", instance);

    size_t identity_bytes = shared->length;
    if (instance.length == 0)
        buffer_add(shared, others->bytes, others->length);
    if (identity_bytes > 0 && others->length > 0)
        buffer_add(others, shared->bytes, identity_bytes);
    else
        others->length = 0;
    tagger->resource_bytes = shared->length;

    key_begin(tagger, KEY_RESOURCE, 0);
    key_add(tagger, packed);
    return key_number(tagger, 0, &tagger->resource) &&
           (!(shared->failed || others->failed) || budget_fail(tagger->budget));
}

/* Two libraries of one program may use the same name for a metric, so each series names its scope. */
bool tagger_enter_scope(struct tagger *tagger, const Otlp__ScopeMetrics *scope)
{
    const Otlp__Scope *own = arena_unpack(&tagger->of_resource, &otlp__scope__descriptor, slice_of_field(scope->scope));

    if (!own)
        return false;
    tagger->shared.length = tagger->resource_bytes;

    const struct {
        const char *name;
        ProtobufCBinaryData value;
    } parts[] = {{SCOPE_PREFIX "name", own->name},
                 {SCOPE_PREFIX "version", own->version},
                 {SCOPE_PREFIX "schema_url", scope->schema_url}};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        if (parts[i].value.len > 0)
            own_add(&tagger->shared, parts[i].name, slice_of_field(parts[i].value));

    key_begin(tagger, KEY_SCOPE, tagger->resource);
    key_add(tagger, slice_of_field(scope->scope));
    key_add(tagger, slice_of_field(scope->schema_url));
    return key_number(tagger, 0, &tagger->scope) && budget_take(tagger->budget, own->n_attributes * ATTRIBUTE_BYTES) &&
           attributes_add(tagger, &tagger->of_resource, (struct attributes){own->attributes, own->n_attributes},
                          RANK_SCOPE, &tagger->shared);
}

/* ---- Tags -------------------------------------------------------------------------------------------------------- */

static int attributes_compare(const void *left, const void *right)
{
    const struct attribute *a = left, *b = right;
    int order = slices_compare(a->label.name, b->label.name);

    order = order != 0 ? order : (int)a->rank - (int)b->rank;
    order = order != 0 ? order : slices_compare(a->key, b->key);
    return order != 0 ? order : slices_compare(a->label.value, b->label.value);
}

/* Renames each attribute whose name is taken by an earlier rank, or drops it if it says the same. */
static bool displace(struct tagger *tagger, struct attribute *attributes, size_t *count)
{
    struct attribute holder = {0};
    size_t kept = 0;

    qsort(attributes, *count, sizeof *attributes, attributes_compare);
    for (size_t i = 0; i < *count; i++) {
        struct attribute attribute = attributes[i];

        if (i == 0 || !slices_are_equal(attribute.label.name, holder.label.name))
            holder = attribute;
        if (attribute.rank > holder.rank && slices_are_equal(attribute.label.value, holder.label.value))
            continue;
        if (attribute.rank > holder.rank) {
            otlp_label_name(&tagger->text, DISPLACED_PREFIX, attribute.label.name);
            if (!arena_copy(&tagger->of_point, &tagger->text, &attribute.label.name))
                return false;
        }
        attributes[kept++] = attribute;
    }
    *count = kept;
    qsort(attributes, kept, sizeof *attributes, attributes_compare);
    return true;
}

/* Lists the labels. As in Prometheus, the values of attributes that have come to one name are joined. */
static bool labels_join(struct tagger *tagger, const struct attribute *attributes, size_t count)
{
    tagger->labels.length = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        struct label label = attributes[first].label;

        tagger->text.length = 0;
        for (; end < count && slices_are_equal(attributes[end].label.name, label.name); end++) {
            buffer_add(&tagger->text, ";", end > first);
            buffer_add(&tagger->text, attributes[end].label.value.bytes, attributes[end].label.value.length);
        }
        if (end > first + 1 && !arena_copy(&tagger->of_point, &tagger->text, &label.value))
            return false;
        buffer_add(&tagger->labels, &label, sizeof label);
    }
    return !tagger->labels.failed || budget_fail(tagger->budget);
}

/* Makes the tag of tagger.attributes, and remembers it under the key. */
static bool tag_learn(struct tagger *tagger, struct tagging *tagging)
{
    uint32_t number = MEMO_NONE;
    size_t bytes = 0;

    own_add(&tagger->attributes, TSDB_METRIC_LABEL, slice_of(""));
    if (tagger->attributes.failed)
        return budget_fail(tagger->budget);

    struct attribute *attributes = (struct attribute *)tagger->attributes.bytes;
    size_t count = tagger->attributes.length / sizeof *attributes;
    for (size_t i = 0; i < count; i++)
        bytes += attributes[i].label.name.length + attributes[i].label.value.length + strlen("=\"\",");

    /* The batch keeps a copy, which escapes may double. This also bounds the work that a short request can cause. */
    if (!budget_take(tagger->budget, 2 * bytes) || !displace(tagger, attributes, &count) ||
        !labels_join(tagger, attributes, count))
        return false;

    tagger->text.length = 0;
    bool is_unnamed = label_set_write(&tagger->text, (struct label *)tagger->labels.bytes,
                                      tagger->labels.length / sizeof(struct label)) != NULL;
    if (tagger->text.failed)
        return budget_fail(tagger->budget);
    tagging->fault = is_unnamed ? "an empty key" : naming_fault(contents(&tagger->text));

    /* If the batch has failed, ingest_commit sends the error. */
    return tagging->fault || parsed_batch_name(tagger->batch, TSDB_TAG, contents(&tagger->text), &tagging->tag) ||
           key_number(tagger, tagging->tag, &number);
}

/* Returns whether the key is known. If not, it begins the list of attributes with these. */
static bool tag_recall(struct tagger *tagger, const struct buffer *inherited, struct tagging *tagging)
{
    uint32_t number = tagger->key.failed ? MEMO_NONE : memo_find(tagger->memo, contents(&tagger->key));

    *tagging = (struct tagging){.tag = number == MEMO_NONE ? 0 : memo_entry(tagger->memo, number)->tag};
    if (number != MEMO_NONE)
        return true;
    arena_rewind(&tagger->of_point);
    tagger->attributes.length = 0;
    buffer_add(&tagger->attributes, inherited->bytes, inherited->length);
    return false;
}

bool tagger_find(struct tagger *tagger, struct attributes attributes, struct label own, struct tagging *tagging)
{
    key_begin(tagger, KEY_POINT, tagger->scope);
    key_add(tagger, own.name);
    key_add(tagger, own.value);
    for (size_t i = 0; i < attributes.count; i++)
        key_add(tagger, slice_of_field(attributes.packed[i]));
    if (tag_recall(tagger, &tagger->shared, tagging))
        return true;
    if (own.name.length > 0)
        buffer_add(&tagger->attributes, &(struct attribute){own, RANK_OWN, own.name}, sizeof(struct attribute));
    return attributes_add(tagger, &tagger->of_point, attributes, RANK_POINT, &tagger->attributes) &&
           tag_learn(tagger, tagging);
}

bool tagger_find_target(struct tagger *tagger, struct tagging *tagging)
{
    key_begin(tagger, KEY_TARGET, tagger->resource);
    return tag_recall(tagger, &tagger->target, tagging) || tag_learn(tagger, tagging);
}

void tagger_free(struct tagger *tagger)
{
    struct buffer *buffers[] = {&tagger->shared,     &tagger->target, &tagger->key,
                                &tagger->attributes, &tagger->labels, &tagger->text};

    for (size_t i = 0; i < sizeof buffers / sizeof(struct buffer *); i++)
        buffer_free(buffers[i]);
    arena_free(&tagger->of_resource);
    arena_free(&tagger->of_point);
}
