/* The route of remote read, which answers in the first form that the client takes. */
#include "tools/server/routes/prometheus/read_stream.h"
#include "tools/server/routes/prometheus/snappy_body.h"
#include "tools/server/routes/routes.h"

#include <stdlib.h>

/* The first Prometheus that takes any UTF-8 in names. */
#define VERBATIM_VERSION 3

/* The first two are numbered as on the wire. */
enum form { FORM_SAMPLES, FORM_STREAMED_XOR_CHUNKS, FORM_NONE };

static enum form form_choose(struct http_context *http, const Wire__Read *request)
{
    for (size_t i = 0; i < request->n_forms; i++)
        if (request->forms[i] == FORM_SAMPLES || request->forms[i] == FORM_STREAMED_XOR_CHUNKS)
            return (enum form)request->forms[i];
    if (request->n_forms == 0)
        return FORM_SAMPLES;
    http_error(http, HTTP_BAD_REQUEST,
               "the response types here are SAMPLES and STREAMED_XOR_CHUNKS, which the request omits");
    return FORM_NONE;
}

static bool takes_any_name(const struct http_context *http)
{
    static const char product[] = "Prometheus/";
    const char *agent = http_header(http, "User-Agent");

    return agent && slice_starts_with(slice_of(agent), product) &&
           strtol(agent + strlen(product), NULL, 10) >= VERBATIM_VERSION;
}

static void samples_send(struct remote_read *reading, const Wire__Read *request)
{
    bool going = true;

    for (size_t i = 0; going && i < request->n_queries; i++)
        going = read_query_gather(reading, request->queries[i]) && read_response_end_query(&reading->response);
    if (going)
        read_response_send(&reading->response);
}

void prometheus_read(struct http_context *http)
{
    struct remote_read *reading = remote_read_create(http, takes_any_name(http));

    if (!reading) {
        http_error(http, HTTP_UNAVAILABLE, "the server is out of memory");
        return;
    }

    const Wire__Read *request = snappy_body_unpack(&reading->arena, &wire__read__descriptor);
    enum form form = request ? form_choose(http, request) : FORM_NONE;
    if (form == FORM_STREAMED_XOR_CHUNKS) {
        read_stream_send(reading, request);
        return;
    }
    if (form == FORM_SAMPLES)
        samples_send(reading, request);
    remote_read_free(reading);
}
