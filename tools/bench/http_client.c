/* Sends a request, and reads an answer that has a length or comes in chunks. */
#include "tools/bench/http_client.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tools/bench/bench.h"

/* More than the head of any request, or any line in the head of an answer. */
#define LINE_BYTES 1024
/* A server that is silent for so long has hung. */
#define PATIENCE_SECONDS 300
#define STATUS_OK 200

bool client_try(struct client *client, unsigned port)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons((uint16_t)port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    const struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    int connection = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    *client = (struct client){.stream = connection < 0 ? NULL : fdopen(connection, "r")};
    if (!client->stream || setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) != 0 ||
        setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) != 0 ||
        setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) != 0)
        die("cannot make a socket");
    if (connect(connection, (struct sockaddr *)&address, sizeof address) == 0)
        return true;
    client_close(client);
    return false;
}

struct client client_open(unsigned port)
{
    struct client client;

    if (!client_try(&client, port))
        die("cannot connect to the server on port %u", port);
    return client;
}

void client_close(struct client *client)
{
    (void)fclose(client->stream);
    buffer_free(&client->answer);
}

static void bytes_send(const struct client *client, const char *bytes, size_t length, int flags)
{
    for (ssize_t sent = 0; length > 0; bytes += sent, length -= (size_t)sent) {
        sent = send(fileno(client->stream), bytes, length, flags | MSG_NOSIGNAL);
        if (sent <= 0)
            die("the server stopped reading a request");
    }
}

/* Returns false if the line is blank. */
static bool line_read(const struct client *client, char line[LINE_BYTES])
{
    if (!fgets(line, LINE_BYTES, client->stream))
        die("the server's answer is missing or cut short");
    return strcmp(line, "\r\n") != 0;
}

static void body_read(struct client *client, size_t length)
{
    struct buffer *answer = &client->answer;

    if (!buffer_reserve(answer, length) || fread(answer->bytes + answer->length, 1, length, client->stream) != length)
        die("the server's answer is cut short");
    answer->length += length;
}

static int answer_read(struct client *client)
{
    static const char length_header[] = "content-length:", chunked_header[] = "transfer-encoding: chunked";
    char line[LINE_BYTES];
    size_t length = 0;
    bool chunked = false;

    line_read(client, line);
    int status = (int)strtol(line + strcspn(line, " "), NULL, 10);
    while (line_read(client, line)) {
        chunked |= strncasecmp(line, chunked_header, sizeof chunked_header - 1) == 0;
        if (strncasecmp(line, length_header, sizeof length_header - 1) == 0)
            length = strtoull(line + sizeof length_header - 1, NULL, 10);
    }
    client->answer.length = 0;
    body_read(client, length);
    for (; chunked; chunked = length > 0) {
        line_read(client, line);
        length = strtoull(line, NULL, 16);
        body_read(client, length);
        line_read(client, line);
    }
    return status;
}

const char *client_get(struct client *client, const char *target)
{
    char head[LINE_BYTES];

    (void)snprintf(head, sizeof head, "GET %s HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n", target);
    bytes_send(client, head, strlen(head), 0);
    int status = answer_read(client);
    if (status != STATUS_OK)
        die("GET %s gave %d: %s", target, status, buffer_text(&client->answer));
    return buffer_text(&client->answer);
}

int client_post(struct client *client, const char *target, const struct buffer *body, bool gzipped)
{
    char head[LINE_BYTES];

    (void)snprintf(head, sizeof head,
                   "POST %s HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: text/plain\r\n%sContent-Length: %zu\r\n\r\n",
                   target, gzipped ? "Content-Encoding: gzip\r\n" : "", body->length);
    bytes_send(client, head, strlen(head), MSG_MORE);
    bytes_send(client, body->bytes, body->length, 0);
    return answer_read(client);
}
