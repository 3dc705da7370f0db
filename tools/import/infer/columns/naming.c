/* The words by which a column's name speaks of a sensor. */
#include "tools/import/infer/columns/naming.h"

#include "tools/import/formats/cell.h"
#include "tools/import/name_words.h"

static const char sensor_words[] =
    "sensor device station host hostname site location serial channel node model entity tag series probe room name "
    "logger instance mac address addr source zone machine meter mote asset symbol ticker city region country server "
    "vehicle plant building area buoy well turbine inverter equipment topic protocol port deveui sensorid deviceid "
    "stationid siteid nodeid moteid stn raum ort standort messstelle ger\xc3\xa4t geraet kanal capteur estacion";
static const char id_words[] = "id uuid guid sn eui imei";
/* The sensor words that nobody would use to name a column of readings. */
static const char bare_id_words[] =
    "device station host site location serial channel node model instance address addr mote protocol";
static const char number_words[] = "no nr num number code index";
/* These describe a row, or the way that it came. */
static const char state_words[] =
    "entry file thread session wifi status state flag flags quality qc qa comment comments note notes remark remarks "
    "description condition conditions weather direction dir event message msg error "
    "alarm mode units uom version firmware text summary bemerkung einheit";

enum naming naming_of(struct slice name, bool is_text)
{
    struct slice rest = name, last = {0};
    size_t words = 0;

    for (struct slice word = name_next_word(&rest); word.length > 0; word = name_next_word(&rest), words++)
        last = word;
    /* The items of a list in JSON describe parts of the row, and not the row. */
    for (size_t i = 2; i < name.length; i++)
        if (name.bytes[i] == '.' && is_digit(name.bytes[i - 1]))
            return NAMED_STATE;
    if (slice_starts_with(name, "tags.") || slice_starts_with(name, "labels."))
        return NAMED_SENSOR_ID;
    if (name_has_word(name, state_words))
        return NAMED_STATE;

    bool sensor = name_has_word(name, sensor_words), id = word_is_in(last, id_words);
    if (sensor && (id || word_is_in(last, number_words) ||
                   (last.length > 2 && slice_is_word(slice_from(last, last.length - 2), "id"))))
        return NAMED_SENSOR_ID;
    if (id)
        return NAMED_ID;
    bool bare = words > 0 && word_is_in(last, sensor_words) && last.bytes + last.length == name.bytes + name.length &&
                (words == 1 || memchr(name.bytes, '.', name.length));
    if (bare && !is_text && word_is_in(last, bare_id_words))
        return NAMED_ID;
    return (is_text ? sensor : bare) ? NAMED_SENSOR : NAMED_NOTHING;
}

bool name_identifies(struct slice name, struct slice cell)
{
    bool is_text = !cell_is_number(cell) || cell_is_address(cell);

    return naming_of(name, is_text) >= NAMED_SENSOR && (is_text || cell_is_integer(cell_without_zeros(cell)));
}

bool name_is_ordinal(struct slice name)
{
    return word_is_in(name, number_words) || word_is_in(name, id_words);
}

bool name_numbers_rows(struct slice name)
{
    return word_is_in(name, "no no. nr nr. num number index idx id row rowid line scan sample");
}

bool name_is_position(struct slice name)
{
    return word_is_in(name, "lat latitude lon lng long longitude elev elevation alt altitude");
}

bool name_is_of_units(struct slice name)
{
    return name_has_word(name, "unit units uom einheit unit\xc3\xa9 unidad");
}
