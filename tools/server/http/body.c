/* Gathers a request's body within the limits, and inflates gzip as it comes. */
#include "tools/server/http/request.h"

#include "tools/import/block.h"
#include "tools/import/input/compression.h"

#include <stdlib.h>

/* The least by which the buffer of a compressed body grows. */
#define INCREMENT_BYTES ((size_t)64 << 10)

static bool refuse_size(struct http_request *request, const char *what, size_t limit)
{
    http_error(&request->http, HTTP_TOO_LARGE,
               "the body is larger than the limit of %zu bytes%s; send smaller batches, or see --max-body", limit,
               what);
    return false;
}

static bool refuse_memory(struct http_request *request)
{
    http_error(&request->http, HTTP_UNAVAILABLE, "the server is out of memory");
    return false;
}

bool body_begin(struct http_request *request)
{
    struct http_context *http = &request->http;
    const char *length = http_header(http, "Content-Length"), *encoding = http_header(http, "Content-Encoding");

    if (length && strtoull(length, NULL, 10) > http->limits->body_bytes)
        return refuse_size(request, "", http->limits->body_bytes);
    if (!encoding || !slice_is_word(slice_of(encoding), "gzip"))
        return true;
    request->coding = compression_detect(slice_of("\x1f\x8b"));
    request->inflater = request->coding->create(NULL, false);
    request->at_boundary = true;
    return request->inflater || refuse_memory(request);
}

bool http_check_encoding(struct http_context *http)
{
    const char *encoding = http_header(http, "Content-Encoding");

    if (!encoding || *encoding == '\0' || strcasecmp(encoding, "gzip") == 0 || strcasecmp(encoding, "identity") == 0)
        return true;
    http_error(http, HTTP_WRONG_TYPE, "the encoding '%.*s%s' is not known; send gzip or none",
               EXCERPT(slice_of(encoding)));
    return false;
}

/* Memory is counted as bytes arrive, not as a header promises them, so an idle client holds none. */
static bool room_make(struct http_request *request, size_t bytes)
{
    size_t before = request->body.capacity;

    if (!buffer_reserve(&request->body, bytes + TEXT_PADDING))
        return refuse_memory(request);
    return request->body.capacity == before || http_reserve_memory(&request->http, request->body.capacity - before);
}

static bool inflate_add(struct http_request *request, struct slice bytes)
{
    struct buffer *body = &request->body;
    struct flow flow = {.in = bytes, .at_boundary = request->at_boundary};
    size_t limit = request->http.limits->plain_bytes;
    struct problem problem;

    while (flow.in.length > 0 || (flow.room == 0 && !flow.at_boundary)) {
        if (!room_make(request, INCREMENT_BYTES))
            return false;
        flow.out = body->bytes + body->length;
        flow.room = INCREMENT_BYTES;

        import_status status = request->coding->decompress(request->inflater, &flow, &problem);
        body->length += INCREMENT_BYTES - flow.room;
        if (status == IMPORT_FAILED)
            return refuse_memory(request);
        if (status != IMPORT_OK) {
            http_error(&request->http, HTTP_BAD_REQUEST, "the body is not valid gzip");
            return false;
        }
        if (body->length > limit)
            return refuse_size(request, " once decompressed", limit);
    }
    request->at_boundary = flow.at_boundary;
    return true;
}

bool body_add(struct http_request *request, struct slice bytes)
{
    if (request->received_bytes > request->http.limits->body_bytes)
        return refuse_size(request, "", request->http.limits->body_bytes);
    if (request->inflater)
        return inflate_add(request, bytes);
    if (!room_make(request, bytes.length))
        return false;
    buffer_add(&request->body, bytes.bytes, bytes.length);
    return true;
}

bool body_end(struct http_request *request)
{
    if (request->inflater && !request->at_boundary) {
        http_error(&request->http, HTTP_BAD_REQUEST, "the body's gzip is truncated");
        return false;
    }
    if (!buffer_reserve(&request->body, TEXT_PADDING))
        return refuse_memory(request);
    memset(request->body.bytes + request->body.length, 0, TEXT_PADDING);
    request->http.body = (struct slice){request->body.bytes, request->body.length};
    return true;
}

void body_free(struct http_request *request)
{
    if (request->inflater)
        request->coding->free(request->inflater);
    request->inflater = NULL;
    buffer_free(&request->body);
}
