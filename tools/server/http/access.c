/* Keeps out other sites' pages, which a browser lets reach loopback, and clients that lack the token. */
#include "tools/server/http/request.h"

#include <arpa/inet.h>
#include <stdlib.h>

enum right { RIGHT_NONE, RIGHT_READ, RIGHT_WRITE };

static bool needs_writer(const struct http_request *request)
{
    return request->route && request->route->kind >= ROUTE_WRITE;
}

/* A browser sends one of these two headers with whatever a page asks. An address that the user typed has no Origin, and
 * the site "none". Pages may only read, and only these two kinds:
 *
 * The server's own page adds a header. A browser lets a page of another origin do that only if the server agrees
 * beforehand, which it never does. This holds even behind a proxy that changes the Host, and over plain HTTP, where
 * the site is not sent.
 *
 * When Grafana lists labels for its own page, it drops the Origin but passes the browser's "same-origin" on.
 *
 * Another site can pass for either only by DNS rebinding, which the host or the token keeps out. */
static bool is_from_other_page(const struct http_request *request)
{
    const struct http_context *http = &request->http;
    const char *site = http_header(http, "Sec-Fetch-Site"), *origin = http_header(http, "Origin");
    const bool is_same_origin = site && strcmp(site, "same-origin") == 0;
    const bool is_own = http_header(http, "Tsdb-Page") && (is_same_origin || !site),
               is_proxied = is_same_origin && !origin && http_header(http, "X-Forwarded-For");

    if ((request->route && request->route->is_page) || ((is_own || is_proxied) && !needs_writer(request)))
        return false;
    return origin || (site && strcmp(site, "none") != 0);
}

/* A page can point its own domain at this address, and then reads it as its own origin. Nobody can do that with an
 * address, or with a name that has no dot. */
static bool host_is_ours(const struct http_settings *settings, struct slice host)
{
    const char *colon = memchr(host.bytes, ':', host.length);
    const struct slice name = {host.bytes, colon ? (size_t)(colon - host.bytes) : host.length};
    char address[INET_ADDRSTRLEN] = "";
    struct in_addr parsed;

    memcpy(address, name.bytes, name.length < sizeof address ? name.length : 0);
    if (slice_starts_with(name, "[") || !memchr(name.bytes, '.', name.length) ||
        inet_pton(AF_INET, address, &parsed) == 1)
        return true;
    for (size_t i = 0; i < settings->host_count; i++)
        if (slice_is_word(name, settings->hosts[i]))
            return true;
    return false;
}

struct host_search {
    const struct http_settings *settings;
    struct slice foreign; /* empty if every name is ours */
};

/* Looks at each name that a header gives for this server. A proxy that changes the Host adds the old one to
 * X-Forwarded-Host, where the page may have put others. Forwarded is not read, since Grafana passes on its own. */
static enum MHD_Result header_search(void *context, enum MHD_ValueKind kind, const char *header, const char *value)
{
    struct host_search *search = context;
    const char *slashes = strcasecmp(header, "Origin") == 0 ? strstr(value, "://") : NULL;

    (void)kind;
    if (!slashes && strcasecmp(header, "Host") != 0 && strcasecmp(header, "X-Forwarded-Host") != 0)
        return MHD_YES;
    for (const char *rest = slashes ? slashes + strlen("://") : value; *rest != '\0'; rest += strspn(rest, ", \t")) {
        const struct slice host = {rest, strcspn(rest, ", \t")};

        if (!host_is_ours(search->settings, host))
            search->foreign = host;
        rest += host.length;
    }
    return MHD_YES;
}

/* Takes a time that depends on the guess's length alone. */
static bool is_token(const char *guess, struct slice token)
{
    size_t guess_length = strlen(guess);
    volatile size_t difference = token.length ^ guess_length;

    for (size_t i = 0; i < guess_length; i++)
        difference |= (unsigned char)(guess[i] ^ token.bytes[i % token.length]);
    return difference == 0;
}

static bool is_listed(const char *guess, const char *list)
{
    bool is_found = false;

    for (size_t length = 0; *list != '\0'; list += length + (list[length] != '\0')) {
        length = strcspn(list, "\n");
        is_found |= is_token(guess, (struct slice){list, length});
    }
    return is_found;
}

/* Prometheus says Bearer, Influx 2 says Token, and Influx 1 sends a password: in the URL, as Basic or after "Token
 * user:". */
static enum right right_of(struct http_request *request, bool *asks_for_token)
{
    const char *header = http_header(&request->http, "Authorization");
    const struct tokens *tokens = &request->daemon->settings.tokens;
    char *basic_password = NULL, *user = MHD_basic_auth_get_username_password(request->connection, &basic_password);
    struct slice scheme = {header, header ? strcspn(header, " ") : 0};
    const char *word = header && (slice_is_word(scheme, "Bearer") || slice_is_word(scheme, "Token"))
                           ? header + scheme.length + strspn(header + scheme.length, " ")
                           : NULL;
    const char *colon = word ? strchr(word, ':') : NULL;
    const char *guesses[] = {basic_password, http_parameter(&request->http, "p"), word, colon ? colon + 1 : NULL};
    bool reads = false, writes = false;

    pthread_mutex_lock(&request->daemon->lock);
    *asks_for_token = tokens->writers[0] != '\0' || tokens->readers[0] != '\0';
    for (size_t i = 0; i < sizeof guesses / sizeof *guesses; i++) {
        reads |= guesses[i] && is_listed(guesses[i], tokens->readers);
        writes |= guesses[i] && is_listed(guesses[i], tokens->writers);
    }
    pthread_mutex_unlock(&request->daemon->lock);
    MHD_free(user);
    MHD_free(basic_password);
    return writes || !*asks_for_token ? RIGHT_WRITE : reads ? RIGHT_READ : RIGHT_NONE;
}

bool access_check(struct http_request *request)
{
    struct http_context *http = &request->http;
    struct host_search hosts = {.settings = &request->daemon->settings};
    bool asks_for_token = false;
    enum right right = right_of(request, &asks_for_token);

    MHD_get_connection_values(request->connection, MHD_HEADER_KIND, header_search, &hosts);
    if (is_from_other_page(request)) {
        http_error(http, HTTP_FORBIDDEN, "requests from web pages are refused, but for the reads of the server's own");
    } else if (!asks_for_token && hosts.foreign.length > 0) {
        http_error(http, HTTP_FORBIDDEN,
                   "the host '%.*s%s' is not known as this server's; start it with --allow-host, or with --token-file",
                   EXCERPT(hosts.foreign));
    } else if (right == RIGHT_NONE && !(request->route && request->route->kind == ROUTE_OPEN)) {
        http_add_header(http, "WWW-Authenticate", "Bearer");
        http_error(http, HTTP_UNAUTHORIZED, "the token is missing or wrong; send Authorization: Bearer TOKEN");
    } else if (right != RIGHT_WRITE && needs_writer(request)) {
        http_error(http, HTTP_FORBIDDEN, "this token can only read; send one from the server's --token-file");
    }
    return request->status == 0;
}

void http_daemon_set_tokens(struct http_daemon *daemon, const struct tokens *tokens)
{
    pthread_mutex_lock(&daemon->lock);
    daemon->settings.tokens = *tokens;
    pthread_mutex_unlock(&daemon->lock);
}
