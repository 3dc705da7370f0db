/* Lays out each kind of chart on a page. */
#include "tools/plot/svg.h"

#include "tools/plot/page.h"
#include "tools/text/escape.h"
#include "tools/text/width.h"

#include <math.h>

#define HEIGHT_ALONE 340
#define HEIGHT_STACKED 180
#define HEIGHT_HEAT_MAP 440
#define HEIGHT_EMPTY 120
#define PANEL_GAP 14

/* The most intervals on a vertical axis, which keeps its labels about 30 pixels apart or more. */
#define INTERVALS_ALONE 10
#define INTERVALS_STACKED 6

/* A legend's stroke, the gap between its entries, and the room for a name: two entries fit on a line. */
#define KEY_WIDTH 18
#define KEY_GAP 18
#define NAME_ROOM 380

/* Up to this many, a line's points are far enough apart to show as dots. */
#define DOTTED_POINTS_MAX 40

#define BAR_PITCH 22
#define BAR_THICKNESS 15

/* Narrower bins of a histogram have no gap between them. */
#define GAPPED_BIN_WIDTH 5

/* A level of the colour scale, and the room for the scale with its labels. */
#define SCALE_WIDTH 14
#define SCALE_STEP 26
#define SCALE_ROOM 84

/* For the name that screen readers and browsers' tabs give the picture. */
#define TITLE_COLUMNS 200

/* In the order of the terminal's colours. */
static const char *const line_colours[LINES_MAX] = {"#2171c7", "#ee8420", "#1b9e77", "#c9303c", "#8659c4",
                                                    "#4fbfdc", "#c4a000", "#e377b5", "#8a5a3c", "#6e7781"};

/* From light to dark, so that fuller cells stand out more from the page, also in grey. */
static const char *const heat_colours[LEVELS_MAX] = {"#cfe391", "#a5d493", "#79c59c", "#50b4ab", "#329fb5",
                                                     "#2483b4", "#2365a7", "#274894", "#232e78", "#131a4d"};

static void draw_rectangle(struct page *page, double x, double y, double width, double height, const char *colour)
{
    buffer_add_format(page->out, "<rect x='%.6g' y='%.6g' width='%.6g' height='%.6g' fill='%s'/>\n", x, y, width,
                      height, colour);
}

/* A frame below what is drawn, from `left` to the page's margin. */
static struct frame next_frame(const struct page *page, double left, double height)
{
    return (struct frame){left, page->y + PANEL_GAP, PAGE_RIGHT - left, height};
}

/* ---- Lines ------------------------------------------------------------------------------------------------------- */

static void draw_legend(struct page *page, const struct panel *panel, double left)
{
    double x = left;

    for (const struct line *line = panel->lines; line < panel->lines + panel->count; line++) {
        double width = KEY_WIDTH + LABEL_PADDING + page_measure(line->name, FONT_LABEL, NAME_ROOM);
        if (x + width > PAGE_RIGHT) {
            x = PAGE_MARGIN;
            page->y += LINE_HEIGHT;
        }
        buffer_add_format(page->out, "<path stroke='%s' stroke-width='3' stroke-linecap='round' d='M%.1f %.1fh%d'/>\n",
                          line_colours[line->colour], x + 1, page->y - HALF_TEXT, KEY_WIDTH);
        page_text(page, x + KEY_WIDTH + LABEL_PADDING, page->y, FONT_LABEL, ANCHOR_START, line->name, NAME_ROOM);
        x += width + KEY_GAP;
    }
}

/* The legend follows the title on its line if all of it fits there, at the right. */
static void draw_panel_head(struct page *page, const struct panel *panel, bool with_legend)
{
    double title = page_measure(panel->title, FONT_HEADING, PAGE_RIGHT - PAGE_MARGIN), legend = -KEY_GAP;

    page_line(page, FONT_HEADING, panel->title);
    if (!with_legend)
        return;
    for (size_t i = 0; i < panel->count; i++)
        legend += KEY_WIDTH + LABEL_PADDING + page_measure(panel->lines[i].name, FONT_LABEL, NAME_ROOM) + KEY_GAP;

    bool beside = *panel->title && PAGE_MARGIN + title + KEY_GAP + legend < PAGE_RIGHT;
    page->y += beside ? 0 : LINE_HEIGHT;
    draw_legend(page, panel, beside ? floor(PAGE_RIGHT - legend - 1) : PAGE_MARGIN);
}

static void draw_trace(struct page *page, const struct frame *frame, struct trace_walk walk, const char *colour)
{
    struct trace_walk again = walk;
    struct stroke stroke;

    if (walk.trace->points == 0)
        return;

    /* Where every column has a stroke of its own, a thick line would blot out the detail. */
    buffer_add_format(page->out,
                      "<path class='line' fill='none' stroke='%s' stroke-width='%s' stroke-linejoin='round' "
                      "stroke-linecap='round' d='",
                      colour, (double)walk.trace->points > frame->width ? "1" : "1.75");
    while (trace_walk_next(&walk, &stroke))
        for (size_t i = 0; i < stroke.count; i++)
            buffer_add_format(page->out, "%c%.1f %.1f", i == 0 && stroke.detached ? 'M' : 'L',
                              frame_x(frame, stroke.vertices[i].x), frame_y(frame, stroke.vertices[i].y));
    buffer_add_text(page->out, "'/>\n");

    bool few = walk.trace->points <= DOTTED_POINTS_MAX;
    while (trace_walk_next(&again, &stroke))
        if (few || stroke.alone)
            buffer_add_format(page->out, "<circle cx='%.1f' cy='%.1f' r='%s' fill='%s'/>\n",
                              frame_x(frame, stroke.vertices[0].x), frame_y(frame, stroke.vertices[0].y),
                              few ? "3" : "1.5", colour);
}

static void draw_infinities(struct page *page, const struct frame *frame, const struct line *line,
                            const struct axis *times)
{
    for (int up = 0; up < 2; up++) {
        double latest = -1;
        for (size_t i = 0; i < line->infinite[up].count; i++) {
            double x = round(frame_x(frame, axis_share(times, line->infinite[up].stretches[i].from)));
            if (x != latest)
                buffer_add_format(page->out, "<path class='infinity' fill='%s' d='M%.0f %.1f%s'/>\n",
                                  line_colours[line->colour], x, frame_y(frame, up), up ? "l5 8h-10z" : "l5 -8h-10z");
            latest = x;
        }
    }
}

static void draw_lines(struct page *page, const struct chart *chart)
{
    double height = chart->panel_count == 1 ? HEIGHT_ALONE : HEIGHT_STACKED, left = 0;
    struct axis times, values[PANELS_MAX];

    for (size_t i = 0; i < chart->panel_count; i++) {
        double lo = 0, hi = 0;
        unsigned flags = panel_range(chart, &chart->panels[i], &lo, &hi);
        axis_of_values(&values[i], lo, hi, chart->panel_count == 1 ? INTERVALS_ALONE : INTERVALS_STACKED, flags);
        left = fmax(left, PAGE_MARGIN + page_label_room(&values[i]));
    }
    axis_of_times(&times, chart->from, chart->to, page_characters(PAGE_RIGHT - left), chart->zone);

    for (size_t i = 0; i < chart->panel_count; i++) {
        const struct panel *panel = &chart->panels[i];
        page->y += PANEL_GAP;
        draw_panel_head(page, panel, panel_needs_legend(chart, i));

        struct frame frame = next_frame(page, left, height);
        page_grid(page, &frame, &values[i], false);
        page_grid(page, &frame, &times, true);
        page_left_axis(page, &frame, &values[i]);
        page_bottom_axis(page, &frame, &times);
        for (const struct line *line = panel->lines; line < panel->lines + panel->count; line++) {
            draw_trace(page, &frame,
                       trace_walk_begin(&line->finite, chart->bucket, &times, &values[i], (int)frame.width),
                       line_colours[line->colour]);
            draw_infinities(page, &frame, line, &times);
        }
    }
}

/* ---- Bars -------------------------------------------------------------------------------------------------------- */

static void draw_bar_panel(struct page *page, const struct chart *chart, const struct panel *panel, double names,
                           double labels)
{
    struct frame frame =
        next_frame(page, PAGE_MARGIN + names + LABEL_PADDING, (double)panel->count * BAR_PITCH + HALF_TEXT);
    char label[LABEL_BYTES];
    struct axis axis;
    double lo = 0, hi = 0;
    unsigned flags = panel_range(chart, panel, &lo, &hi);

    frame.width -= labels + LABEL_PADDING;
    axis_of_values_across(&axis, lo, hi, page_characters(frame.width), flags);
    page_grid(page, &frame, &axis, true);

    double zero = frame_x(&frame, axis_share(&axis, 0));
    for (size_t i = 0; i < panel->count; i++) {
        const struct bar *bar = &panel->bars[i];
        double middle = frame.top + ((double)i + 0.5) * BAR_PITCH;
        double end = isfinite(bar->value) ? frame_x(&frame, axis_share(&axis, bar->value)) : zero;
        if (isfinite(bar->value) && bar->value != 0)
            draw_rectangle(page, fmin(zero, end), middle - BAR_THICKNESS / 2.0, fmax(1, fabs(end - zero)),
                           BAR_THICKNESS, line_colours[0]);
        bar_label(bar, label);
        page_text(page, frame.left - LABEL_PADDING, middle + HALF_TEXT, FONT_LABEL, ANCHOR_END, bar->name, NAME_ROOM);
        page_text(page, fmax(zero, end) + LABEL_PADDING, middle + HALF_TEXT, FONT_FAINT, ANCHOR_START, label,
                  NAME_ROOM);
    }
    page_bottom_axis(page, &frame, &axis);
}

static void draw_bars(struct page *page, const struct chart *chart)
{
    const struct panel *end = chart->panels + chart->panel_count;
    char label[LABEL_BYTES];
    double names = 0, labels = 0;

    for (const struct panel *panel = chart->panels; panel < end; panel++)
        for (const struct bar *bar = panel->bars; bar < panel->bars + panel->count; bar++) {
            bar_label(bar, label);
            names = fmax(names, ceil(page_measure(bar->name, FONT_LABEL, NAME_ROOM)));
            labels = fmax(labels, ceil(page_measure(label, FONT_FAINT, NAME_ROOM)));
        }
    for (const struct panel *panel = chart->panels; panel < end; panel++) {
        page->y += *panel->title ? PANEL_GAP : 0;
        page_line(page, FONT_HEADING, panel->title);
        draw_bar_panel(page, chart, panel, names, labels);
    }
}

/* ---- Histograms and heat maps ------------------------------------------------------------------------------------ */

/* Draws the grid and both named axes, and leaves `reserved` free on the right. */
static struct frame draw_named_axes(struct page *page, const struct density_axis *bins, const struct axis *upright,
                                    const char *upright_name, double height, double reserved)
{
    struct axis across;

    page->y += LABEL_PADDING;
    struct frame frame = next_frame(page, PAGE_MARGIN + LINE_HEIGHT + HALF_TEXT + page_label_room(upright), height);
    frame.width -= reserved;
    axis_of_values_across(&across, bins->lo, bins->hi, page_characters(frame.width), 0);
    page_grid(page, &frame, upright, false);
    if (reserved > 0)
        page_grid(page, &frame, &across, true);
    page_left_axis(page, &frame, upright);
    page_bottom_axis(page, &frame, &across);
    page->y += LINE_HEIGHT + HALF_TEXT;
    page_text(page, frame_x(&frame, 0.5), page->y, FONT_LABEL, ANCHOR_MIDDLE, bins->name, frame.width);
    page_text(page, PAGE_MARGIN + LABEL_PADDING, frame_y(&frame, 0.5), FONT_LABEL, ANCHOR_UPRIGHT, upright_name,
              frame.height);
    return frame;
}

/* Cells meet at whole pixels, or a seam would show between them. */
static double cell_edge(double start, double length, size_t index, size_t cells)
{
    return round(start + length * (double)index / (double)cells);
}

/* Returns whether bins had to share places. */
static bool draw_histogram(struct page *page, const struct density *density)
{
    struct axis counts;

    axis_of_values(&counts, 0, (double)density->peak, INTERVALS_ALONE, AXIS_WIDEN | AXIS_WHOLE);

    struct frame frame = draw_named_axes(page, &density->x, &counts, "count", HEIGHT_ALONE, 0);
    size_t columns = (size_t)fmin((double)density->x.cells, frame.width);
    double gap = frame.width / (double)columns >= GAPPED_BIN_WIDTH ? 1 : 0;
    for (size_t column = 0; column < columns; column++) {
        uint64_t count = density_at(density, column, columns, 0, 1);
        double left = cell_edge(frame.left, frame.width, column, columns) + gap;
        double height = fmax(1, axis_share(&counts, count) * frame.height);
        if (count > 0)
            draw_rectangle(page, left, frame_y(&frame, 0) - height,
                           cell_edge(frame.left, frame.width, column + 1, columns) - left, height, line_colours[0]);
    }
    return columns < density->x.bins;
}

/* A level of one count has its label beside it. Otherwise the labels mark the bounds between the levels. */
static void draw_colour_scale(struct page *page, const struct frame *frame, const struct levels *levels)
{
    double left = frame_x(frame, 1) + PAGE_MARGIN, step = SCALE_STEP;
    double bottom = frame->top + LINE_HEIGHT + LABEL_PADDING + step * (double)levels->count;
    bool single = levels->bounds[levels->count] - levels->bounds[0] == levels->count;
    char label[LABEL_BYTES];

    page_text(page, left, frame->top + LABEL_PADDING, FONT_LABEL, ANCHOR_START, "count", SCALE_ROOM);
    for (size_t i = 0; i < levels->count + !single; i++) {
        double y = bottom - step * (double)i;
        if (i < levels->count)
            draw_rectangle(page, left, y - step, SCALE_WIDTH, step,
                           heat_colours[levels_shade(levels, levels->bounds[i], LEVELS_MAX)]);
        label_of_count(levels->bounds[i], label);
        page_text(page, left + SCALE_WIDTH + LABEL_PADDING, y + HALF_TEXT - (single ? step / 2 : 0), FONT_LABEL,
                  ANCHOR_START, label, SCALE_ROOM);
    }
}

static bool draw_heat_map(struct page *page, const struct density *density)
{
    size_t columns = density->x.cells, rows = density->y.cells;
    struct levels levels;
    struct axis upright;

    axis_of_values(&upright, density->y.lo, density->y.hi, INTERVALS_ALONE, 0);
    levels_choose(&levels, density, LEVELS_MAX);

    struct frame frame = draw_named_axes(page, &density->x, &upright, density->y.name, HEIGHT_HEAT_MAP, SCALE_ROOM);
    buffer_add_text(page->out, "<g class='cells' shape-rendering='crispEdges'>\n");
    for (size_t row = 0; row < rows; row++)
        for (size_t column = 0; column < columns; column++) {
            uint64_t count = density_at(density, column, columns, row, rows);
            double left = cell_edge(frame.left, frame.width, column, columns);
            double top = cell_edge(frame.top, frame.height, rows - row - 1, rows);
            if (count > 0)
                draw_rectangle(page, left, top, cell_edge(frame.left, frame.width, column + 1, columns) - left,
                               cell_edge(frame.top, frame.height, rows - row, rows) - top,
                               heat_colours[levels_shade(&levels, count, LEVELS_MAX)]);
        }
    buffer_add_text(page->out, "</g>\n");
    draw_colour_scale(page, &frame, &levels);
    return columns < density->x.bins || rows < density->y.bins;
}

/* ---- The document ------------------------------------------------------------------------------------------------ */

static bool draw_body(struct page *page, const struct chart *chart)
{
    if (chart_is_empty(chart)) {
        page->y += HEIGHT_EMPTY;
        page_text(page, PAGE_WIDTH / 2.0, page->y - HEIGHT_EMPTY / 2.0, FONT_FAINT, ANCHOR_MIDDLE, "No data",
                  PAGE_WIDTH);
    } else if (chart->kind == CHART_LINES) {
        draw_lines(page, chart);
    } else if (chart->kind == CHART_BARS) {
        draw_bars(page, chart);
    } else {
        return (chart->kind == CHART_HISTOGRAM ? draw_histogram : draw_heat_map)(page, &chart->density);
    }
    return false;
}

void svg_draw(const struct chart *chart, struct buffer *out)
{
    struct buffer body = {0}, title = {0}, text = {0};
    struct page page = {.out = &body, .y = PAGE_MARGIN / 2.0};

    buffer_add(&title, chart->title.bytes, chart->title.length);
    page_line(&page, FONT_TITLE, buffer_text(&title));
    chart_add_subtitle(chart, &text);
    page_line(&page, FONT_FAINT, buffer_text(&text));

    text.length = 0;
    chart_add_notes(chart, draw_body(&page, chart), &text);
    page.y += text.length > 0 ? LABEL_PADDING : 0;
    page_line(&page, FONT_FAINT, buffer_text(&text));

    /* The height is known only now. */
    double height = ceil(page.y + LINE_HEIGHT);
    buffer_add_format(
        out,
        "<?xml version='1.0' encoding='UTF-8'?>\n"
        "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%.0f' viewBox='0 0 %d %.0f' role='img' "
        "font-family='Helvetica, Arial, sans-serif'>\n<title>",
        PAGE_WIDTH, height, PAGE_WIDTH, height);
    text.length = 0;
    text_add_fitted(&text, buffer_text(&title), TITLE_COLUMNS);
    escape_xml(out, slice_of(buffer_text(&text)));
    buffer_add_text(out, "</title>\n<rect width='100%' height='100%' fill='#fff'/>\n");
    buffer_add(out, body.bytes, body.length);
    buffer_add_text(out, "</svg>\n");

    out->failed |= body.failed || title.failed || text.failed;
    buffer_free(&body);
    buffer_free(&title);
    buffer_free(&text);
}
