/* Spells a schema out as the options that would give it with no guessing, in the lines of a profile. */
#ifndef TOOLS_IMPORT_SCHEMA_SPELL_OUT_H
#define TOOLS_IMPORT_SCHEMA_SPELL_OUT_H

#include "tools/import/schema/schema.h"

/* Adds the line "name = value", or only the name if the value is NULL. */
void spell_option(struct buffer *out, const char *name, const char *value);

/* Whether the option `time` names its first column, which then also shows the line that is the header. */
bool schema_names_time(const struct schema *schema);

void schema_spell_out(const struct schema *schema, struct buffer *out);

#endif
