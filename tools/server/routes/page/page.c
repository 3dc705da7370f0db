/* Serves the files of the web page. They hold no data, so they need no token. */
#include "tools/server/routes/page/files.h"
#include "tools/server/routes/routes.h"

/* The page loads only its own files, talks only to this server, and shows in no frame. Trusted Types keep any text from
 * being parsed as markup, but for what the page's one policy has escaped. */
#define POLICY                                                                                                         \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "   \
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types default"

void route_page(struct http_context *http)
{
    const struct slice name = http->wildcard.length > 0 ? http->wildcard : slice_of("index.html");
    const struct page_file *file = page_files;
    struct buffer body = {0};

    while (file->name && slices_compare(name, slice_of(file->name)) != 0)
        file++;
    if (!file->name) {
        http_error(http, HTTP_NOT_FOUND, "the page has no such file");
        return;
    }
    http_add_header(http, "Content-Security-Policy", POLICY);
    http_add_header(http, "Cross-Origin-Opener-Policy", "same-origin");
    http_add_header(http, "Referrer-Policy", "strict-origin");
    http_add_header(http, "Cache-Control", "no-cache");
    buffer_add(&body, file->bytes, file->length);
    http_respond(http, HTTP_OK, file->type, &body);
}
