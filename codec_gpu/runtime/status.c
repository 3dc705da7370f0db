/* Keeps each thread's last failure message. */
#include "codec_gpu/runtime/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[FAILURE_MESSAGE_BYTES];

void failure_record(const char *format, ...)
{
    char text[FAILURE_MESSAGE_BYTES];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(message, text, strlen(text) + 1);
}

const char *failure_message(void)
{
    return message;
}
