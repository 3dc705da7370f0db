/* Recognises canonical label sets, and splits them. */
#include "engine/index/labels.h"

#include <string.h>

struct splitter {
    const char *at, *end;
    char *out;
};

size_t label_name_span(const char *text, size_t length)
{
    size_t span = 0;

    for (; span < length; span++) {
        char next = text[span];
        bool letter = (next >= 'a' && next <= 'z') || (next >= 'A' && next <= 'Z') || next == '_';
        if (!letter && (span == 0 || next < '0' || next > '9'))
            break;
    }
    return span;
}

static bool character_take(struct splitter *splitter, char wanted)
{
    bool next = splitter->at < splitter->end && *splitter->at == wanted;

    splitter->at += next;
    return next;
}

/* Reads a quoted string that is not empty, in which backslashes, quotes and newlines are escaped and nothing else is.
 */
static bool quoted_take(struct splitter *splitter)
{
    if (!character_take(splitter, '"'))
        return false;

    const char *at = splitter->at, *end = splitter->end;
    char *out = splitter->out;
    while (at < end && *at != '"') {
        bool escaped = *at == '\\' && ++at < end;
        if (at == end || *at == '\n' || (escaped && *at != 'n' && *at != '"' && *at != '\\'))
            return false;
        *out++ = (char)(escaped && *at == 'n' ? '\n' : *at);
        at++;
    }
    *out = '\0';
    bool filled = *splitter->out != '\0';
    *splitter = (struct splitter){at, end, out + 1};
    return filled && character_take(splitter, '"');
}

/* A name has quotes only if it needs them, so that a set has one spelling. */
static bool name_take(struct splitter *splitter)
{
    char *name = splitter->out;
    size_t span = label_name_span(splitter->at, (size_t)(splitter->end - splitter->at));

    if (span == 0)
        return quoted_take(splitter) && name[label_name_span(name, SIZE_MAX)] != '\0';
    memcpy(name, splitter->at, span);
    name[span] = '\0';
    splitter->at += span;
    splitter->out += span + 1;
    return true;
}

static bool set_split(struct bytes tag, struct labels *labels)
{
    struct splitter splitter = {(const char *)tag.data, (const char *)tag.data + tag.size, labels->texts};
    const char *previous = "";

    if (!character_take(&splitter, '{'))
        return false;
    for (labels->count = 0; !character_take(&splitter, '}'); labels->count++) {
        const char *name = splitter.out;
        if ((labels->count > 0 && !character_take(&splitter, ',')) || !name_take(&splitter) ||
            strcmp(previous, name) >= 0 || !character_take(&splitter, '=') || !quoted_take(&splitter))
            return false;
        previous = name;
    }
    return splitter.at == splitter.end;
}

void labels_parse(struct bytes tag, struct labels *labels)
{
    labels->is_set = set_split(tag, labels);
    if (labels->is_set)
        return;
    labels->count = 1;
    memcpy(labels->texts, PLAIN_LABEL, sizeof PLAIN_LABEL);
    memcpy(labels->texts + sizeof PLAIN_LABEL, tag.data, tag.size);
    labels->texts[sizeof PLAIN_LABEL + tag.size] = '\0';
}

const char *labels_value(const struct labels *labels, const char *name)
{
    const char *next = labels->texts;

    for (size_t i = 0; i < labels->count; i++) {
        const char *value = next + strlen(next) + 1;
        if (strcmp(next, name) == 0)
            return value;
        next = value + strlen(value) + 1;
    }
    return "";
}
