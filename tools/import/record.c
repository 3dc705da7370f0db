/* Checks the names of a record. */
#include "tools/import/record.h"

#include "tools/text/utf8.h"

#include <tsdb.h>

#define SPELL(number) #number
#define SPELL_VALUE(macro) SPELL(macro)

const char *record_name_fault(struct slice name)
{
    if (name.length == 0)
        return "is empty; every record needs a tag and a metric";
    if (name.length > TSDB_NAME_MAX)
        return "is too long; a name has at most " SPELL_VALUE(TSDB_NAME_MAX) " bytes";
    if (memchr(name.bytes, '\0', name.length))
        return "holds a NUL byte, as a loss of power leaves in a file; remove it";
    if (!utf8_is_valid(name))
        return "is not UTF-8; convert it, for example with iconv -f WINDOWS-1252 -t UTF-8";
    return NULL;
}
