/* Writes lines of text, and changes colour only where the ink changes. */
#include "tools/plot/screen.h"

#include "tools/plot/terminal.h"
#include "tools/text/utf8.h"
#include "tools/text/width.h"

#include <stdlib.h>

#define ITEM_GAP 3

/* Lifts a share that rounding has left just under the edge between two places. */
#define PLACE_TOLERANCE 1e-9

static void use_ink(struct screen *screen, int ink)
{
    if (!screen->colour || ink == screen->ink)
        return;
    buffer_add_format(screen->out, ink > INK_FAINT ? "\x1b[0;38;5;%dm" : "\x1b[0;%dm", ink);
    screen->ink = ink;
}

void screen_put(struct screen *screen, int ink, const char *text)
{
    use_ink(screen, ink);
    buffer_add_text(screen->out, text);
}

void screen_repeat(struct screen *screen, int ink, const char *text, int times)
{
    for (int i = 0; i < times; i++)
        screen_put(screen, ink, text);
}

void screen_end_line(struct screen *screen)
{
    struct buffer *out = screen->out;

    while (out->length > 0 && out->bytes[out->length - 1] == ' ')
        out->length--;
    screen_put(screen, INK_PLAIN, "\n");
    screen->column = 0;
}

void screen_heading(struct screen *screen, int ink, const char *name)
{
    if (*name == '\0')
        return;
    use_ink(screen, ink);
    text_add_fitted(screen->out, name, (size_t)screen->width);
    screen_end_line(screen);
}

/* Starts a piece of so many columns: after a gap, or on a new line. */
static void make_room(struct screen *screen, int gap, int width)
{
    if (screen->column > 0 && screen->column + gap + width > screen->width)
        screen_end_line(screen);
    gap = screen->column > 0 ? gap : 0;
    screen_repeat(screen, screen->ink, " ", gap);
    screen->column += gap + width;
}

void screen_item(struct screen *screen, int ink, const char *key, const char *name)
{
    struct buffer fitted = {0};
    size_t key_width = text_width(slice_of(key)) + 1;

    make_room(screen, ITEM_GAP, (int)(key_width + text_add_fitted(&fitted, name, (size_t)screen->width - key_width)));
    screen_put(screen, ink, key);
    screen_put(screen, INK_PLAIN, " ");
    screen_put(screen, INK_PLAIN, buffer_text(&fitted));
    screen->out->failed |= fitted.failed;
    buffer_free(&fitted);
}

void screen_paragraph(struct screen *screen, int ink, const char *text)
{
    struct buffer word = {0};

    for (; *text; text += strspn(text, " ")) {
        size_t length = strcspn(text, " "), width = text_width((struct slice){text, length});
        word.length = 0;
        buffer_add(&word, text, length);
        make_room(screen, 1, (int)width);
        use_ink(screen, ink);
        text_add_fitted(screen->out, buffer_text(&word), (size_t)screen->width);
        text += length;
    }
    if (screen->column > 0)
        screen_end_line(screen);
    screen->out->failed |= word.failed;
    buffer_free(&word);
}

/* ---- Canvases and axes ------------------------------------------------------------------------------------------- */

bool cell_grid_begin(struct cell_grid *grid, struct screen *screen, int columns, int rows)
{
    *grid = (struct cell_grid){columns, rows, calloc((size_t)columns * (size_t)rows, sizeof *grid->cells)};
    screen->out->failed |= !grid->cells;
    return grid->cells != NULL;
}

int place_of(double share, int places)
{
    int place = (int)(share * places + PLACE_TOLERANCE);

    return place < places ? place : places - 1;
}

static void put_cell(struct screen *screen, struct cell cell)
{
    char text[5] = "";

    utf8_put(cell.glyph, text);
    screen_put(screen, cell.glyph ? cell.ink : screen->ink, cell.glyph ? text : " ");
}

void cell_grid_end(struct cell_grid *grid, struct screen *screen, const struct axis *axis, int margin)
{
    for (int row = grid->rows - 1; row >= 0; row--) {
        const char *label = "";
        for (size_t i = 0; i < axis->count && !*label; i++)
            if (place_of(axis->ticks[i].share, grid->rows) == row)
                label = axis->ticks[i].label;
        buffer_add_format(screen->out, "%*s ", margin - 2, label);
        screen_put(screen, INK_FAINT, *label ? "┤" : "│");
        for (int column = 0; column < grid->columns; column++)
            put_cell(screen, *cell_grid_at(grid, column, row));
        screen_end_line(screen);
    }
    free(grid->cells);
}

/* Centres each text under its tick, or as near as the line's ends allow. A label that runs into the one before it is
 * dropped. A date or a year replaces the one that it runs into, since the later one marks a change. */
static void put_tick_texts(struct screen *screen, const struct axis *axis, int margin, int columns, bool contexts)
{
    char line[TERMINAL_WIDTH_MOST + 1] = "";
    int used = 0, latest = 0;

    memset(line, ' ', (size_t)screen->width);
    for (const struct tick *tick = axis->ticks; tick < axis->ticks + axis->count; tick++) {
        const char *text = contexts ? tick->context : tick->label;
        int length = (int)strlen(text), start = margin + place_of(tick->share, columns) - length / 2;
        start = start + length > screen->width ? screen->width - length : start < 0 ? 0 : start;

        bool collides = used > 0 && start <= used;
        if (length == 0 || (collides && !contexts))
            continue;
        if (collides)
            memset(line + latest, ' ', (size_t)(used - latest));
        memcpy(line + start, text, (size_t)length);
        latest = start;
        used = start + length;
    }
    line[used] = '\0';
    if (used > 0) {
        screen_put(screen, contexts ? INK_FAINT : INK_PLAIN, line);
        screen_end_line(screen);
    }
}

void screen_axis(struct screen *screen, const struct axis *axis, int margin, int columns)
{
    screen_repeat(screen, INK_PLAIN, " ", margin - 1);
    screen_put(screen, INK_FAINT, "└");
    for (int column = 0; column < columns; column++) {
        bool ticked = false;
        for (size_t i = 0; i < axis->count; i++)
            ticked |= place_of(axis->ticks[i].share, columns) == column;
        screen_put(screen, INK_FAINT, ticked ? "┬" : "─");
    }
    screen_end_line(screen);
    put_tick_texts(screen, axis, margin, columns, false);
    put_tick_texts(screen, axis, margin, columns, true);
}
