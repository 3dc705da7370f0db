/* Reads and writes profiles. */
#include "tools/import/run/profile.h"

#include "tools/import/input/decoder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Room for the names of the widest table. */
#define PROFILE_BYTES_MAX ((size_t)1 << 20)

#define FIRST_LINE "# A profile for tsdb-cli import --profile."
#define OPENING FIRST_LINE " Each line is one of import's options, which the command line overrides.\n"

struct entry {
    struct slice line, name;
    struct slice value; /* has no bytes if the line has no = */
};

static struct entry entry_take(struct slice *text)
{
    const char *end = memchr(text->bytes, '\n', text->length);
    struct entry entry = {.line = {text->bytes, end ? (size_t)(end - text->bytes) : text->length}};

    *text = slice_from(*text, entry.line.length + (end != NULL));
    entry.line.length -= entry.line.length > 0 && entry.line.bytes[entry.line.length - 1] == '\r';

    const char *equals = memchr(entry.line.bytes, '=', entry.line.length);
    size_t length = equals ? (size_t)(equals - entry.line.bytes) : entry.line.length;
    entry.name = slice_trim((struct slice){entry.line.bytes, length});
    if (equals)
        entry.value = slice_trim(slice_from(entry.line, length + 1));
    if (entry.value.length >= 2 && entry.value.bytes[0] == '"' && entry.value.bytes[entry.value.length - 1] == '"')
        entry.value = (struct slice){entry.value.bytes + 1, entry.value.length - 2};
    return entry;
}

static import_status text_read(const char *path, struct buffer *text, struct problem *problem)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    struct decoder decoder = {0};
    import_status status = IMPORT_OK;

    if (descriptor < 0)
        return PROBLEM(problem, IMPORT_BAD_FILE, "cannot open: %s", strerror(errno));
    decoder_begin(&decoder, (struct extent){.descriptor = descriptor}, NULL, NULL);
    while (status == IMPORT_OK && text->length <= PROFILE_BYTES_MAX)
        status = decoder_read(&decoder, text, PROFILE_BYTES_MAX, problem);
    decoder_free(&decoder);
    close(descriptor);
    if (text->length > PROFILE_BYTES_MAX)
        return PROBLEM(problem, IMPORT_BAD_FILE, "it is longer than the limit of %zu MiB", PROFILE_BYTES_MAX >> 20);
    return status == IMPORT_END ? IMPORT_OK : status;
}

/* `overridden` is how many of the settings' options were given before the profile. */
static import_status entry_apply(struct import_settings *settings, struct entry entry, uint32_t overridden,
                                 struct problem *problem)
{
    const struct import_option *option = import_option_named(entry.name);
    uint32_t number = 0;

    if (!option || option->is_of_run)
        return PROBLEM(problem, IMPORT_BAD_OPTION,
                       "'%.*s%s' is no option that a profile can have; write a line as name = value",
                       EXCERPT(entry.name));

    bool gives_tag = slice_is_word(entry.name, "tag") || slice_is_word(entry.name, "tag-from-filename");
    if ((name_index_find(&settings->given, entry.name, &number) && number < overridden && !option->is_repeatable) ||
        (gives_tag && (settings->plan.options.tag || settings->tag_pattern)))
        return IMPORT_OK;

    char *value = entry.value.bytes ? strndup(entry.value.bytes, entry.value.length) : NULL;
    import_status status = entry.value.bytes && !value ? PROBLEM_NO_MEMORY(problem)
                                                       : import_settings_apply(settings, option->name, value, problem);
    free(value);
    return status;
}

import_status profile_apply(struct import_settings *settings, struct problem *problem)
{
    uint32_t overridden = settings->given.count;
    struct buffer text = {0};
    struct problem cause;
    size_t line = 0;

    import_status status = text_read(settings->profile_path, &text, &cause);
    for (struct slice rest = {text.bytes, text.length}; status == IMPORT_OK && rest.length > 0; line++) {
        struct entry entry = entry_take(&rest);
        if (slice_trim(entry.line).length > 0 && !slice_starts_with(entry.name, "#"))
            status = entry_apply(settings, entry, overridden, &cause);
    }
    buffer_free(&text);
    if (status == IMPORT_OK)
        return status;
    return line > 0 ? PROBLEM(problem, status, "%s, line %zu: %s", settings->profile_path, line, cause.text)
                    : PROBLEM(problem, status, "%s: %s", settings->profile_path, cause.text);
}

static bool may_replace(const char *path)
{
    struct buffer text = {0};
    struct problem problem;

    bool may = text_read(path, &text, &problem) == IMPORT_OK &&
               (text.length == 0 || slice_starts_with((struct slice){text.bytes, text.length}, FIRST_LINE));
    buffer_free(&text);
    return may;
}

import_status profile_save(const struct import_settings *settings, struct slice inferred, struct problem *problem)
{
    const char *path = settings->saved_profile_path;
    struct stat file_status;

    if (stat(path, &file_status) == 0 && S_ISREG(file_status.st_mode) && !may_replace(path))
        return PROBLEM(problem, IMPORT_FAILED,
                       "--save-profile %s would replace a file that is no profile; choose another name", path);
    if (settings->spelled.failed)
        return PROBLEM_NO_MEMORY(problem);

    FILE *file = fopen(path, "we");
    bool written = file && fprintf(file, OPENING "%.*s", (int)settings->spelled.length,
                                   settings->spelled.length > 0 ? settings->spelled.bytes : "") >= 0;
    while (written && inferred.length > 0) {
        struct entry entry = entry_take(&inferred);
        const struct import_option *option = import_option_named(entry.name);

        if (!option || option->is_repeatable || !import_settings_have(settings, option->name))
            written = fprintf(file, "%.*s\n", (int)entry.line.length, entry.line.bytes) >= 0;
    }
    if (file && fclose(file) != 0)
        written = false;
    return written ? IMPORT_OK : PROBLEM(problem, IMPORT_FAILED, "cannot write %s: %s", path, strerror(errno));
}
