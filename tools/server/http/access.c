/* Keeps out web pages, which a browser lets reach loopback, and clients that lack the token. */
#include "tools/server/http/request.h"

#include <arpa/inet.h>
#include <stdlib.h>

/* The server has no page of its own, so whatever a page sends comes from another origin. An address that the user
 * typed has no Origin, and the site "none".
 *
 * When Grafana lists labels for its own page, it drops the Origin but passes the browser's "same-origin" on. A page
 * that asks directly gets that site only by DNS rebinding, which the host or the token keeps out. */
static bool is_from_page(const struct http_request *request)
{
    const struct http_context *http = &request->http;
    const char *site = http_header(http, "Sec-Fetch-Site");
    bool is_proxied_read = site && strcmp(site, "same-origin") == 0 && http_header(http, "X-Forwarded-For") &&
                           !(request->route && request->route->kind == ROUTE_WRITE);

    return http_header(http, "Origin") || (site && strcmp(site, "none") != 0 && !is_proxied_read);
}

/* A page can point its own domain at this address, and then reads it as its own origin. Nobody can do that with an
 * address, or with a name that has no dot. */
static bool host_is_ours(const struct http_settings *settings, const char *host)
{
    struct slice name = {host, strcspn(host, ":")};
    char address[INET_ADDRSTRLEN] = "";
    struct in_addr parsed;

    memcpy(address, name.bytes, name.length < sizeof address ? name.length : 0);
    if (host[0] == '[' || !memchr(name.bytes, '.', name.length) || inet_pton(AF_INET, address, &parsed) == 1)
        return true;
    for (size_t i = 0; i < settings->host_count; i++)
        if (slice_is_word(name, settings->hosts[i]))
            return true;
    return false;
}

/* Takes a time that depends on the guess's length alone. */
static bool is_token(const char *guess, const char *token)
{
    size_t length = strlen(token), guess_length = strlen(guess);
    volatile size_t difference = length ^ guess_length;

    for (size_t i = 0; i < guess_length; i++)
        difference |= (unsigned char)(guess[i] ^ token[i % length]);
    return difference == 0;
}

/* Prometheus says Bearer, Influx 2 says Token, and Influx 1 sends a password: in the URL, as Basic or after "Token
 * user:". */
static bool has_token(struct http_request *request, const char *token)
{
    const char *header = http_header(&request->http, "Authorization"), *password = http_parameter(&request->http, "p");
    char *basic_password = NULL, *user = MHD_basic_auth_get_username_password(request->connection, &basic_password);
    bool has = (basic_password && is_token(basic_password, token)) || (password && is_token(password, token));
    struct slice scheme = {header, header ? strcspn(header, " ") : 0};

    MHD_free(user);
    MHD_free(basic_password);
    if (has || !header || !(slice_is_word(scheme, "Bearer") || slice_is_word(scheme, "Token")))
        return has;
    header += scheme.length + strspn(header + scheme.length, " ");
    return is_token(header, token) || (strchr(header, ':') && is_token(strchr(header, ':') + 1, token));
}

bool access_check(struct http_request *request)
{
    const struct http_settings *settings = &request->daemon->settings;
    struct http_context *http = &request->http;
    const char *host = http_header(http, "Host");

    if (is_from_page(request)) {
        http_error(http, HTTP_FORBIDDEN, "requests from web pages are refused");
    } else if (!settings->token && host && !host_is_ours(settings, host)) {
        http_error(http, HTTP_FORBIDDEN,
                   "the host '%.*s%s' is not known as this server's; start it with --allow-host, or with --token-file",
                   EXCERPT(slice_of(host)));
    } else if (settings->token && !(request->route && request->route->kind == ROUTE_OPEN) &&
               !has_token(request, settings->token)) {
        http_add_header(http, "WWW-Authenticate", "Bearer");
        http_error(http, HTTP_UNAUTHORIZED, "the token is missing or wrong; send Authorization: Bearer TOKEN");
    }
    return request->status == 0;
}
