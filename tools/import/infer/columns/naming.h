/* What a column's name alone says about whether it identifies a sensor. */
#ifndef TOOLS_IMPORT_INFER_COLUMNS_NAMING_H
#define TOOLS_IMPORT_INFER_COLUMNS_NAMING_H

#include "tools/text/slice.h"

/* What a name suggests. Columns from NAMED_SENSOR on may be keys. */
enum naming { NAMED_NOTHING, NAMED_STATE, NAMED_SENSOR, NAMED_ID, NAMED_SENSOR_ID };

/* A number identifies only under a bare name: "room" may, but "room temperature" and "sensor 2" measure. */
enum naming naming_of(struct slice name, bool is_text);

/* Whether a field of JSON that the sample did not have identifies the sensor, by its name and its cell. */
bool name_identifies(struct slice name, struct slice cell);

/* Whether the name is one such as "index" or "no", which may number either the sensors or the rows. */
bool name_is_ordinal(struct slice name);

/* Whether it is a name for a row's own number. */
bool name_numbers_rows(struct slice name);

/* Whether it names a latitude, a longitude or a height. */
bool name_is_position(struct slice name);

bool name_is_of_units(struct slice name);

#endif
