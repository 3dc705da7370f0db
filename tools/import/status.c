/* Formats the description of a problem. */
#include "tools/import/status.h"

#include <stdarg.h>
#include <stdio.h>

void problem_describe(struct problem *problem, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(problem->text, sizeof problem->text, format, arguments);
    va_end(arguments);
}
