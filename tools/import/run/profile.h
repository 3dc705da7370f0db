/* A profile is a file of import's options, one on each line as "name = value", that reads the files of one logger. */
#ifndef TOOLS_IMPORT_RUN_PROFILE_H
#define TOOLS_IMPORT_RUN_PROFILE_H

#include "tools/import/run/settings.h"

/* Applies the options of the profile that the settings name, but for those that they have already. */
import_status profile_apply(struct import_settings *settings, struct problem *problem);

/* Writes the profile that the settings ask for: the options that they have, and then those of the inferred lines that
 * they lack. It replaces no file but another profile. */
import_status profile_save(const struct import_settings *settings, struct slice inferred, struct problem *problem);

#endif
