/* Sends requests with libcurl, which keeps the connection between them. */
#include "tools/bench/http_client.h"

#include "tools/bench/bench.h"

/* More than any request's address. */
#define URL_BYTES 1024
/* A server that takes so long has hung. */
#define PATIENCE_SECONDS 300L
#define STATUS_OK 200

static size_t answer_add(char *bytes, size_t size, size_t count, void *answer)
{
    buffer_add(answer, bytes, size * count);
    return ((struct buffer *)answer)->failed ? 0 : size * count;
}

int client_send(struct client *client, const char *target, const struct buffer *body, bool gzipped)
{
    struct curl_slist encoding = {.data = "Content-Encoding: gzip"};
    struct curl_slist type = {"Content-Type: text/plain", gzipped ? &encoding : NULL}, headers = {"Expect:", &type};
    char url[URL_BYTES];
    long status = 0;

    if (!client->curl && !(client->curl = curl_easy_init()))
        die("cannot start libcurl");
    (void)snprintf(url, sizeof url, "http://127.0.0.1:%u%s", client->port, target);
    client->answer.length = 0;
    curl_easy_reset(client->curl);
    curl_easy_setopt(client->curl, CURLOPT_URL, url);
    curl_easy_setopt(client->curl, CURLOPT_PROXY, "");
    curl_easy_setopt(client->curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(client->curl, CURLOPT_TIMEOUT, PATIENCE_SECONDS);
    curl_easy_setopt(client->curl, CURLOPT_BUFFERSIZE, (long)CURL_MAX_READ_SIZE);
    curl_easy_setopt(client->curl, CURLOPT_WRITEFUNCTION, answer_add);
    curl_easy_setopt(client->curl, CURLOPT_WRITEDATA, &client->answer);
    if (body) {
        curl_easy_setopt(client->curl, CURLOPT_HTTPHEADER, &headers);
        curl_easy_setopt(client->curl, CURLOPT_POSTFIELDS, body->bytes);
        curl_easy_setopt(client->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body->length);
    }
    if (curl_easy_perform(client->curl) == CURLE_OK)
        curl_easy_getinfo(client->curl, CURLINFO_RESPONSE_CODE, &status);
    return (int)status;
}

const char *client_get(struct client *client, const char *target)
{
    int status = client_send(client, target, NULL, false);

    if (status != STATUS_OK)
        die("GET %s gave %d: %s", target, status, buffer_text(&client->answer));
    return buffer_text(&client->answer);
}

void client_close(struct client *client)
{
    curl_easy_cleanup(client->curl);
    buffer_free(&client->answer);
}
