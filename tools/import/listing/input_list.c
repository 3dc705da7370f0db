/* Keeps the inputs, and the notes on the files that are none. */
#include "tools/import/listing/input_list.h"

#include <stdlib.h>
#include <unistd.h>

/* Enough to show what kinds they are, on one line. */
#define PASSED_OVER_NAMED 5

struct input *inputs_add(struct inputs *inputs, const char *path, struct slice stem)
{
    if (inputs->count == inputs->capacity) {
        struct input *items = reallocarray(inputs->items, 2 * inputs->count + 1, sizeof *items);
        if (!items)
            return NULL;
        inputs->items = items;
        inputs->capacity = 2 * inputs->count + 1;
    }

    struct input *input = &inputs->items[inputs->count++];
    *input = (struct input){.path = path ? strdup(path) : NULL, .stem = strndup(stem.bytes, stem.length)};
    return (path && !input->path) || !input->stem ? NULL : input;
}

void inputs_truncate(struct inputs *inputs, size_t count)
{
    while (inputs->count > count) {
        struct input *input = &inputs->items[--inputs->count];

        if (input->is_open && !input->extent.is_spooled)
            close(input->extent.descriptor);
        free(input->path);
        free(input->stem);
        free(input->tag);
        free(input->unpacking_failure);
    }
}

void inputs_free(struct inputs *inputs)
{
    inputs_truncate(inputs, 0);
    free(inputs->items);
    name_index_free(&inputs->stems);
    buffer_free(&inputs->notes);
    spool_free(&inputs->spool);
    buffer_free(&inputs->head);
}

void passed_over_add(struct passed_over *passed, const char *name)
{
    if (passed->count++ < PASSED_OVER_NAMED)
        buffer_add_format(&passed->names, "%s%s", passed->count > 1 ? ", " : "", name);
}

void passed_over_note(struct passed_over *passed, struct inputs *inputs, const char *folder)
{
    if (passed->count > 0)
        buffer_add_format(&inputs->notes, "%s: passing over %zu file%s not named as data: %s%s%c", folder,
                          passed->count, plural(passed->count), buffer_text(&passed->names),
                          passed->count > PASSED_OVER_NAMED ? " and so on" : "", 0);
    buffer_free(&passed->names);
}
