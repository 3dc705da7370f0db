/* Turns the library's statuses into those of HTTP. */
#include "tools/server/routes/prometheus/library_calls.h"

bool call_keeps_going(void *http, double done)
{
    (void)done;
    return !http_interruption(http);
}

bool call_is_wanted(struct http_context *http)
{
    const char *reason = http_interruption(http);

    if (reason)
        http_error(http, HTTP_UNAVAILABLE, "%s", reason);
    return !reason;
}

static enum http_status http_status_of(tsdb_status status)
{
    switch (status) {
    case TSDB_INVALID:
        return HTTP_BAD_REQUEST;
    case TSDB_UNANSWERABLE:
        return HTTP_UNPROCESSABLE;
    case TSDB_NO_MEMORY:
    case TSDB_CANCELLED:
        return HTTP_UNAVAILABLE;
    default:
        return HTTP_FAILED;
    }
}

void call_fail(struct http_context *http, tsdb_status status, const char *message)
{
    if (status != TSDB_CANCELLED || call_is_wanted(http))
        http_error(http, http_status_of(status), "%s", message);
}

bool call_succeeded(struct http_context *http, tsdb_status status)
{
    if (status != TSDB_OK)
        call_fail(http, status, tsdb_last_error());
    return status == TSDB_OK;
}
