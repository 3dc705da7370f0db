/* Sends what a producer makes: whole if it is short, and otherwise as a stream. */
#include "tools/server/http/memory_budget.h"
#include "tools/server/http/request.h"

#include <stdlib.h>

/* Most answers are shorter, so they are sent with a length and with a status that covers all of them. */
#define WHOLE_BYTES ((size_t)256 << 10)

struct production_state {
    struct http_context *http;
    struct producer producer;
    enum production outcome;
    struct buffer made;
    size_t sent; /* of those bytes */
};

static void part_add(struct production_state *state)
{
    const char *interruption = http_interruption(state->http);

    state->outcome = interruption ? PRODUCTION_FAILED : state->producer.add(state->producer.context, &state->made);
    if (interruption || state->made.failed) {
        http_error(state->http, HTTP_UNAVAILABLE, "%s", interruption ? interruption : "the server is out of memory");
        state->outcome = PRODUCTION_FAILED;
    }
}

static ssize_t production_read(void *context, char *bytes, size_t room)
{
    struct production_state *state = context;

    if (state->sent == state->made.length) {
        state->sent = state->made.length = 0;
        while (state->outcome == PRODUCTION_MORE && state->made.length < room)
            part_add(state);
    }
    if (state->outcome == PRODUCTION_FAILED)
        return STREAM_BROKEN;

    size_t left = state->made.length - state->sent, length = left < room ? left : room;
    if (length == 0)
        return STREAM_END;
    memcpy(bytes, state->made.bytes + state->sent, length);
    state->sent += length;
    return (ssize_t)length;
}

static void production_close(void *context)
{
    struct production_state *state = context;

    state->producer.close(state->producer.context);
    buffer_free(&state->made);
    free(state);
}

void http_produce(struct http_context *http, const char *type, struct producer producer)
{
    struct memory_budget budget = {.http = http, .remedy = "ask for less, or with HTTP/1.1"};
    struct production_state *state = malloc(sizeof *state);
    bool can_stream = ((const struct http_request *)http)->takes_chunks;

    if (!state) {
        budget_fail(&budget);
        producer.close(producer.context);
        return;
    }
    *state = (struct production_state){.http = http, .producer = producer};
    while (state->outcome == PRODUCTION_MORE && (!can_stream || state->made.length < WHOLE_BYTES)) {
        part_add(state);
        if (!can_stream && !budget_take(&budget, state->made.capacity - budget.taken))
            state->outcome = PRODUCTION_FAILED;
    }
    if (state->outcome == PRODUCTION_MORE) {
        ((struct http_request *)http)->has_producer = true;
        http_stream(http, type, (struct stream){production_read, production_close, state});
        return;
    }
    if (state->outcome == PRODUCTION_ENDED)
        http_respond(http, HTTP_OK, type, &state->made);
    production_close(state);
}
