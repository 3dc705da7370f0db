/* Wraps std::from_chars and std::to_chars, for which C has no equal. */
#include "tools/text/charconv.h"

#include <charconv>

size_t charconv_read(const char *text, size_t length, double *value, bool *in_range)
{
    const auto result = std::from_chars(text, text + length, *value);
    *in_range = result.ec != std::errc::result_out_of_range;
    return static_cast<size_t>(result.ptr - text);
}

size_t charconv_write(char *text, size_t capacity, double value, bool with_exponent)
{
    const auto format = with_exponent ? std::chars_format::scientific : std::chars_format::fixed;
    return static_cast<size_t>(std::to_chars(text, text + capacity, value, format).ptr - text);
}

size_t charconv_write_integer(char *text, size_t capacity, int64_t integer)
{
    return static_cast<size_t>(std::to_chars(text, text + capacity, integer).ptr - text);
}

size_t charconv_write_wide(char *text, size_t capacity, int64_t high, uint64_t low)
{
    __extension__ const __int128 integer = (static_cast<__int128>(high) * (__int128{1} << 64)) + low;
    return static_cast<size_t>(std::to_chars(text, text + capacity, integer).ptr - text);
}
