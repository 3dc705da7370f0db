/* Collects the parameters of a URL and of a form. */
#include "tools/server/http/request.h"

/* Far more than any query has, and few enough to search in turn. */
#define PARAMETERS_MAX 10000

const struct parameter *http_parameters(const struct http_context *http, size_t *count)
{
    const struct buffer *parameters = &((const struct http_request *)http)->parameters;

    *count = parameters->length / sizeof(struct parameter);
    return (const struct parameter *)parameters->bytes;
}

const char *http_parameter(const struct http_context *http, const char *name)
{
    size_t count = 0;
    const struct parameter *parameters = http_parameters(http, &count);

    for (size_t i = 0; i < count; i++)
        if (strcmp(parameters[i].name, name) == 0)
            return parameters[i].value ? parameters[i].value : "";
    return NULL;
}

static enum MHD_Result parameter_add(void *context, enum MHD_ValueKind kind, const char *name, size_t name_length,
                                     const char *value, size_t value_length)
{
    struct http_request *request = context;

    (void)kind;
    if (strlen(name) != name_length || (value && strlen(value) != value_length))
        http_error(&request->http, HTTP_BAD_REQUEST, "the parameter '%.*s%s' holds a NUL byte",
                   EXCERPT(slice_of(name)));
    else if (request->parameters.length == PARAMETERS_MAX * sizeof(struct parameter))
        http_error(&request->http, HTTP_BAD_REQUEST, "there are more than %d parameters, which is the limit",
                   PARAMETERS_MAX);
    else if (name_length > 0 || value)
        buffer_add(&request->parameters, &(struct parameter){name, value}, sizeof(struct parameter));
    if (request->parameters.failed)
        http_error(&request->http, HTTP_UNAVAILABLE, "the server is out of memory");
    return request->status == 0 ? MHD_YES : MHD_NO;
}

bool http_check_form(struct http_context *http)
{
    if (http->body.length == 0 || http->has_form)
        return true;
    http_error(http, HTTP_WRONG_TYPE,
               "the body is no form; send the parameters as application/x-www-form-urlencoded, or in the URL");
    return false;
}

bool parameters_read_url(struct http_request *request)
{
    MHD_get_connection_values_n(request->connection, MHD_GET_ARGUMENT_KIND, parameter_add, request);
    return request->status == 0;
}

bool parameters_read_form(struct http_request *request)
{
    const char *type = http_header(&request->http, "Content-Type"), *wanted = MHD_HTTP_POST_ENCODING_FORM_URLENCODED;
    struct slice body = request->http.body;

    if (!type || strncasecmp(type, wanted, strlen(wanted)) != 0 || body.length == 0)
        return true;
    request->http.has_form = true;
    buffer_add(&request->form, body.bytes, body.length + 1);
    if (request->form.failed || memchr(body.bytes, '\0', body.length))
        http_error(&request->http, HTTP_BAD_REQUEST, "the form holds a NUL byte, or is too large for memory");
    for (char *plus = request->form.bytes; request->status == 0 && (plus = strchr(plus, '+'));)
        *plus = ' ';
    for (char *rest = request->form.bytes; request->status == 0 && rest;) {
        char *value = strsep(&rest, "&"), *name = strsep(&value, "=");
        size_t name_length = MHD_http_unescape(name);
        parameter_add(request, MHD_POSTDATA_KIND, name, name_length, value, value ? MHD_http_unescape(value) : 0);
    }
    return request->status == 0;
}
