/* Writes rejected rows through stdio, whose error flag is checked once for each input. */
#include "tools/import/rejects.h"

#include <errno.h>

static import_status refuse(const struct rejects *rejects, struct problem *problem)
{
    return PROBLEM(problem, IMPORT_FAILED, "cannot write rejected rows to '%s': %s", rejects->path, strerror(errno));
}

import_status rejects_open(struct rejects *rejects, const char *path, struct problem *problem)
{
    *rejects = (struct rejects){.path = path, .file = fopen(path, "we"), .layout = plain_layout};
    return rejects->file ? IMPORT_OK : refuse(rejects, problem);
}

void rejects_add(struct rejects *rejects, const struct long_table *table)
{
    const struct layout *layout = &table->layout;

    if (!rejects->file)
        return;
    if (memcmp(layout, &rejects->layout, sizeof *layout) != 0) {
        rejects->layout = *layout;
        for (size_t i = 0; i < layout->width; i++) {
            const char *name = layout_column_name(layout, i);
            (void)fprintf(rejects->file, "%s%c", *name ? name : "ignored", i + 1 < layout->width ? ',' : '\n');
        }
    }
    (void)fwrite(table->row.raw.bytes, 1, table->row.raw.length, rejects->file);
    (void)fputc('\n', rejects->file);
}

import_status rejects_flush(struct rejects *rejects, struct problem *problem)
{
    return rejects->file && (fflush(rejects->file) != 0 || ferror(rejects->file)) ? refuse(rejects, problem)
                                                                                  : IMPORT_OK;
}

void rejects_close(struct rejects *rejects)
{
    if (rejects->file)
        (void)fclose(rejects->file);
    rejects->file = NULL;
}
