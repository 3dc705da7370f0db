/* Takes the endings off a file's name, from the last. */
#include "tools/import/input/file_name.h"

#include "tools/import/input/compression.h"
#include "tools/import/name_words.h"

#define FORMAT_ENDINGS "csv tsv tab psv ssv txt asc dat log json jsonl ndjson lp line influx prom om metrics graphite"
#define ARCHIVE_ENDINGS "zip tar tgz tbz tbz2 txz tzst xlsx xlsm"
#define DOCUMENT_STEMS "readme license licence copying changelog changes notice authors citation"

struct slice file_name_folder(const char *path)
{
    const char *slash = strrchr(path, '/');

    return (struct slice){path, slash ? (size_t)(slash + 1 - path) : 0};
}

static struct slice without_compression(struct slice name)
{
    for (const struct compression *compression = compressions; compression->name; compression++) {
        size_t length = strlen(compression->ending);
        if (name.length > length && slice_is_word(slice_from(name, name.length - length), compression->ending))
            return (struct slice){name.bytes, name.length - length};
    }
    return name;
}

/* logrotate and its like add a number or a date. */
static struct slice without_rotation(struct slice name)
{
    size_t length = name.length;

    while (length > 0 && (is_digit(name.bytes[length - 1]) || strchr(".-_", name.bytes[length - 1])))
        length--;
    return (struct slice){name.bytes, length < name.length && !is_digit(name.bytes[length]) ? length : name.length};
}

/* Gives the format's ending, which is empty if there is none. */
static struct slice name_split(const char *path, struct slice *stem)
{
    *stem = without_compression(slice_of(path + file_name_folder(path).length));

    struct slice name = without_rotation(*stem);
    const char *dot = memrchr(name.bytes, '.', name.length);
    struct slice ending = slice_from(name, dot && dot > name.bytes ? (size_t)(dot + 1 - name.bytes) : name.length);
    if (!word_is_in(ending, FORMAT_ENDINGS " " ARCHIVE_ENDINGS))
        return slice_of("");
    stem->length = name.length - ending.length - 1;
    return ending;
}

struct slice file_name_stem(const char *path)
{
    struct slice stem;

    name_split(path, &stem);
    return stem;
}

bool file_name_is_hidden(const char *path)
{
    for (const char *part = path; *part; part += strcspn(part, "/"), part += *part == '/') {
        struct slice name = {part, strcspn(part, "/")};
        if ((part[0] == '.' && strspn(part, ".") < name.length) || slice_starts_with(name, "~$") ||
            slice_is_word(name, "__MACOSX"))
            return true;
    }
    return false;
}

bool file_name_suggests_compression(const char *path)
{
    return without_compression(slice_of(path)).length < strlen(path);
}

bool file_name_suggests_text(const char *path)
{
    struct slice stem;

    return word_is_in(name_split(path, &stem), FORMAT_ENDINGS);
}

bool file_name_allows_prose(const char *path)
{
    struct slice stem;

    return slice_is_word(name_split(path, &stem), "txt");
}

bool file_name_suggests_data(const char *path)
{
    struct slice stem, ending = name_split(path, &stem);

    return ending.length > 0 && !(slice_is_word(ending, "txt") && word_is_in(stem, DOCUMENT_STEMS));
}
