/* Parses the command line. getopt_long cannot: it takes -5, -inf and -6h for options. */
#include "tools/cli/invocation/arguments.h"

#include "tools/import/run/settings.h"
#include "tools/request/nearest.h"

#include <stdio.h>
#include <stdlib.h>

/* Fits the longest option and its value. */
#define HELP_COLUMN 29

static tool_status add_word(struct words *words, const char *word)
{
    return words_add(words, word, &channel_stdout);
}

static bool is_operand(const char *word)
{
    if (word[0] != '-' || word[1] == '\0' || word[1] == '.' || is_digit(word[1]))
        return true;
    return strcasecmp(word, "-inf") == 0 || strcasecmp(word, "-infinity") == 0 || strcasecmp(word, "-nan") == 0;
}

static enum option find_option(const char *word)
{
    size_t length = strcspn(word, "=");

    for (enum option option = 0; option < OPTION_COUNT; option++)
        if (strlen(option_table[option].name) == length && strncmp(word, option_table[option].name, length) == 0)
            return option;
    return strcmp(word, "-h") == 0 ? OPTION_HELP : OPTION_COUNT;
}

/* The value is NULL if there is none. Some names, such as --tag, are in both tables. */
static tool_status add_option(struct arguments *arguments, enum option option, const struct import_option *of_import,
                              const char *value)
{
    tool_status status = TOOL_OK;

    if (option != OPTION_COUNT)
        status = add_word(&arguments->options[option], value ? value : option_name(option));
    if (status == TOOL_OK && of_import)
        status = add_word(&arguments->of_import, of_import->name);
    return status == TOOL_OK && of_import ? add_word(&arguments->of_import, value) : status;
}

/* Moves `index` past the value, if that is a word of its own. */
static tool_status parse_option(struct arguments *arguments, char **argv, int *index)
{
    const char *word = argv[*index], *equals = strchr(word, '='), *next = argv[*index + 1];
    enum option option = find_option(word);
    const struct import_option *of_import =
        word[1] == '-' ? import_option_named((struct slice){word + 2, strcspn(word + 2, "=")}) : NULL;

    if (option == OPTION_COUNT && !of_import) {
        arguments->unknown_is_first |= arguments->operands.count == 0;
        if (!arguments->unknown)
            arguments->unknown = word;
        return TOOL_OK;
    }

    const char *name = of_import ? of_import->name : option_bare_name(option);
    const char *value = of_import ? of_import->value : option_table[option].value;
    if (!value && equals)
        return FAIL(TOOL_USAGE, "--%s takes no value", name);
    if (!value || equals || value[0] == '[')
        return add_option(arguments, option, of_import, equals ? equals + 1 : NULL);
    if (!next || strncmp(next, "--", 2) == 0)
        return FAIL(TOOL_USAGE, "--%s needs a value: write --%s %s or --%s=%s", name, name, value, name, value);
    ++*index;
    return add_option(arguments, option, of_import, next);
}

tool_status arguments_parse(struct arguments *arguments, int argc, char **argv)
{
    tool_status status = TOOL_OK;
    bool options_ended = false;

    *arguments = (struct arguments){0};
    for (int i = 1; status == TOOL_OK && i < argc; i++) {
        if (options_ended || is_operand(argv[i]))
            status = add_word(&arguments->operands, argv[i]);
        else if (strcmp(argv[i], "--") == 0)
            options_ended = true;
        else
            status = parse_option(arguments, argv, &i);
    }
    return status;
}

static tool_status refuse_unknown(const char *word, option_set allowed, bool imports)
{
    char *name = strndup(word, strcspn(word, "="));

    if (!name)
        return FAIL_NO_MEMORY();

    struct nearest nearest = {.wanted = name + strspn(name, "-")};
    for (const struct import_option *option = import_option_table; imports && option->name; option++)
        nearest_offer(&nearest, option->name);
    for (enum option option = 0; option < OPTION_COUNT; option++)
        if (allowed & WITH(option))
            nearest_offer(&nearest, option_bare_name(option));

    tool_status status = FAIL(TOOL_USAGE, "unknown option '%s'; did you mean --%s?%s", name, nearest.names[0],
                              name[1] == '-' ? "" : " If it is a name, put -- before it.");
    free(name);
    return status;
}

tool_status arguments_check(const struct arguments *arguments, const char *command, option_set allowed, bool imports)
{
    const char *stray = NULL;

    if (arguments->unknown)
        return refuse_unknown(arguments->unknown, allowed, imports);
    for (enum option option = 0; !stray && option < OPTION_COUNT; option++)
        if (arguments->options[option].count > 0 && !(allowed & WITH(option)) &&
            !(imports && import_option_named(slice_of(option_bare_name(option)))))
            stray = option_bare_name(option);
    for (size_t i = 0; !stray && !imports && i < arguments->of_import.count; i += 2)
        if (option_named(arguments->of_import.items[i]) == OPTION_COUNT)
            stray = arguments->of_import.items[i];
    if (stray)
        return FAIL(TOOL_USAGE, "%s does not take --%s; see tsdb-cli %s --help", command, stray, command);
    return arguments_check_repeats(arguments, &channel_stdout);
}

static void option_print(const char *name, const char *value, const char *help)
{
    int width = printf("  --%s%s%s", name, value && *value == '[' ? "" : " ", value ? value : "");

    printf("%*s%s\n", HELP_COLUMN - width, "", help);
}

void options_print(option_set options, bool imports, const char *const *own_help)
{
    for (const struct import_option *option = import_option_table; imports && option->name; option++)
        option_print(option->name, option->value, option->help);
    for (enum option option = 0; option < OPTION_COUNT; option++)
        if (options & WITH(option))
            option_print(option_bare_name(option), option_table[option].value,
                         own_help && own_help[option] ? own_help[option] : option_table[option].help);
}
