/* Names a wide table's columns, so that no two are alike and an importer can tell each one's tag and metric. */
#include "query/requests/wide_table.h"

typedef LIST(char) name_text;

static tsdb_status key_text(const struct wide *wide, tsdb_cursor *cursor, unsigned key, uint64_t group_id,
                            const char **text)
{
    const tsdb_type type = wide->keys[key].shown.type;
    uint32_t id = 0;

    if (wide->keys[key].source == SOURCE_TEXT) {
        *text = wide->inner->text(cursor, key, group_id);
    } else if (type == TSDB_TYPE_LABEL) {
        selection_unfold_labels(&cursor->query.selection, key, &group_id, 1, text);
    } else {
        selection_unfold_ids(&cursor->query.selection, key, &group_id, 1, &id);
        return tsdb_name(cursor->query.plan.db, type == TSDB_TYPE_TAG ? TSDB_TAG : TSDB_METRIC, id, text);
    }
    return TSDB_OK;
}

/* Gives the key that is a tag which all groups share, if other keys are left to name them by, and else the count. */
static tsdb_status shared_tag_find(const struct wide *wide, tsdb_cursor *cursor, unsigned *key)
{
    const char *first = NULL, *text = NULL;
    tsdb_status status = TSDB_OK;

    for (*key = 0; *key < wide->key_count; (*key)++) {
        if (wide->key_count > 1 && strcmp(wide->keys[*key].shown.name, "tag") == 0)
            break;
    }
    for (size_t i = 0; status == TSDB_OK && *key < wide->key_count && i < wide->groups.count; i++) {
        status = key_text(wide, cursor, *key, wide->groups.items[i].id, i == 0 ? &first : &text);
        if (status == TSDB_OK && i > 0 && strcmp(first, text) != 0)
            *key = (unsigned)wide->key_count;
    }
    return status;
}

static bool is_blurred_edge(char byte)
{
    return byte == ':' || (unsigned char)byte <= ' ';
}

static bool part_needs_quotes(const struct wide *wide, const char *part, bool is_whole_name)
{
    for (size_t i = 0; is_whole_name && i < wide->row_key_count; i++) {
        if (strcmp(part, wide->row_keys[i].shown.name) == 0)
            return true;
    }
    return is_blurred_edge(*part) || is_blurred_edge(part[strlen(part) - 1]) || *part == '"' || strstr(part, "::");
}

static tsdb_status part_add(name_text *name, const char *before, const char *part, bool is_quoted)
{
    if (LIST_RESERVE(name, strlen(before) + 2 * strlen(part) + sizeof "\"\"") != CODEC_OK)
        return TSDB_NO_MEMORY;

    char *at = stpcpy(name->items + name->count, name->count > 0 ? before : "");
    at = stpcpy(at, is_quoted ? "\"" : "");
    for (; *part; *at++ = *part++)
        at = stpcpy(at, is_quoted && *part == '"' ? "\"" : "");
    name->count = (size_t)(stpcpy(at, is_quoted ? "\"" : "") - name->items);
    return TSDB_OK;
}

tsdb_status wide_name_columns(struct wide *wide, tsdb_cursor *cursor)
{
    struct cursor_column *column = cursor->columns.items + wide->row_key_count;
    name_text name = {0};
    unsigned shared = 0;

    tsdb_status status = shared_tag_find(wide, cursor, &shared);
    const size_t parts = wide->key_count - (shared < wide->key_count);
    const bool names_measures = wide->measure_count > 1 || parts == 0;

    for (size_t i = 0; status == TSDB_OK && i < wide->groups.count; i++) {
        name.count = 0;
        for (unsigned key = 0; status == TSDB_OK && key < wide->key_count; key++) {
            const char *part = NULL;
            if (key != shared && (status = key_text(wide, cursor, key, wide->groups.items[i].id, &part)) == TSDB_OK)
                status = part_add(&name, "::", part, part_needs_quotes(wide, part, parts == 1 && !names_measures));
        }
        for (size_t measure = 0, keys_end = name.count; status == TSDB_OK && measure < wide->measure_count; measure++) {
            name.count = keys_end;
            if (names_measures)
                status = part_add(&name, " ", wide->measures[measure].shown.name, false);
            if (status == TSDB_OK)
                status =
                    FAIL_UNLESS_ALLOCATED(column++->shown.name = text_pool_copy(&wide->names, name.items, name.count));
        }
    }
    free(name.items);
    return status;
}
