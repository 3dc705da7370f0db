/* The state of a request and of the daemon. It is private to http/. */
#ifndef TOOLS_SERVER_HTTP_REQUEST_H
#define TOOLS_SERVER_HTTP_REQUEST_H

#include "tools/import/status.h"
#include "tools/server/http/daemon.h"
#include "tools/server/http/log.h"

#include <microhttpd.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdatomic.h>

struct http_daemon {
    struct http_settings settings; /* its tokens with the lock */
    struct log log;
    struct MHD_Daemon *mhd;
    const struct route *routes;
    struct services *services;
    struct service_hooks hooks;
    struct http_counters counters;

    atomic_bool is_ending, is_out_of_time; /* is_out_of_time also ends running queries */

    pthread_mutex_t lock;
    pthread_cond_t idle;
    size_t requests; /* under way; with the lock */
    size_t storing;  /* of those, in a route that writes */
};

struct http_request {
    struct http_context http; /* comes first, so that a pointer to either converts to the other */
    struct http_daemon *daemon;
    struct MHD_Connection *connection;
    int socket;
    char client[INET6_ADDRSTRLEN];
    double start_time;         /* by clock_seconds */
    const struct route *route; /* NULL if there is none */
    atomic_bool is_query;      /* counted among the server's */
    bool has_hold;
    bool has_own_deadline; /* the client asked for less time than the server allows */
    bool takes_chunks;     /* HTTP/1.0 does not */
    double deadline;       /* of its body, and then of its query, by clock_seconds */
    double probe_time;     /* when to ask whether a client that sends no more still reads; with the server's lock */
    size_t held_bytes;

    size_t received_bytes;
    const struct compression *coding;
    void *inflater;   /* its state, if the body is gzip */
    bool at_boundary; /* as in struct flow */
    struct buffer body;

    struct buffer parameters; /* struct parameter */
    struct buffer form;       /* the texts of those from the body */
    struct buffer headers;    /* for the answer: a name, its value, and so on, each terminated */

    enum http_status status; /* 0 until there is an answer */
    struct MHD_Response *response;
    size_t response_bytes; /* unless it streams */
    struct stream stream;
    bool has_producer; /* which holds its query until the connection ends */
    unsigned holds;    /* 1 while a stream refers to it; libmicrohttpd may close that before or after the request */
};

/* Frees the request, unless something else holds it. */
void request_release(struct http_request *request);

/* Each of these answers, and returns false, if the request may not go on. */

/* Checks the token and the origin, from the headers alone. */
bool access_check(struct http_request *request);

bool body_begin(struct http_request *request);
bool body_add(struct http_request *request, struct slice bytes);
bool body_end(struct http_request *request);
void body_free(struct http_request *request);

bool parameters_read_url(struct http_request *request);
bool parameters_read_form(struct http_request *request);

#endif
