/* C has no conversions that are both shortest and free of the locale, so these are those of C++. */
#include "query/promql/plan/numbers.h"

#include <charconv>
#include <cmath>
#include <cstdlib>
#include <cstring>

size_t number_to_label(double value, char text[NUMBER_LABEL_BYTES])
{
    char shortest[32] = {};

    if (!std::isfinite(value))
        return static_cast<size_t>(stpcpy(text, std::isnan(value) ? "NaN" : value > 0 ? "+Inf" : "-Inf") - text);
    if (std::fabs(value) < 0x1p53)
        return static_cast<size_t>(std::to_chars(text, text + NUMBER_LABEL_BYTES, value, std::chars_format::fixed).ptr -
                                   text);

    /* The fixed form would spell out the exact value, where Prometheus pads the shortest digits with zeros. */
    std::to_chars(shortest, shortest + sizeof shortest, value, std::chars_format::scientific);
    const char *exponent = std::strchr(shortest, 'e');
    size_t length = std::strtoul(exponent + 2, nullptr, 10), digits = 0;
    length += value < 0 ? 2 : 1;
    std::memset(text, '0', length);
    for (const char *at = shortest; at < exponent; at++) {
        if (*at != '.')
            text[digits++] = *at;
    }
    return length;
}

bool number_of_label(const char *text, double *value)
{
    const char *end = text + std::strlen(text);
    const std::from_chars_result result = std::from_chars(text + (text[0] == '+' && text[1] != '-'), end, *value);

    return result.ec == std::errc() && result.ptr == end;
}
