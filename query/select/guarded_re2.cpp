/* RE2 allocates while it compiles and while it matches, and lets std::bad_alloc escape, which would end the program. */
#include "query/select/guarded_re2.h"

#include <cstdio>
#include <memory>
#include <new>
#include <string>
#include <vector>

#include <re2/re2.h>

struct tsdb_regex : RE2 {
    using RE2::RE2;
};

tsdb_status guarded_re2_compile(const char *pattern, size_t bytes, tsdb_regex **regex, char *reason, size_t room)
{
    try {
        RE2::Options options;
        options.set_log_errors(false);
        options.set_dot_nl(true);
        options.set_max_mem(TSDB_REGEX_BYTES);

        auto made = std::make_unique<tsdb_regex>(re2::StringPiece(pattern, bytes), options);
        (void)std::snprintf(reason, room, "%s", made->error().c_str());
        *regex = made->ok() ? made.release() : nullptr;
        return *regex ? TSDB_OK : TSDB_INVALID;
    } catch (const std::bad_alloc &) {
        return TSDB_NO_MEMORY;
    }
}

tsdb_status guarded_re2_match(const tsdb_regex *regex, const char *text, size_t bytes, bool *matches, size_t span[2])
{
    try {
        re2::StringPiece parts[2];
        int wanted = !span ? 0 : regex->NumberOfCapturingGroups() > 0 ? 2 : 1;

        *matches = regex->Match({text, bytes}, 0, bytes, span ? RE2::UNANCHORED : RE2::ANCHOR_BOTH, parts, wanted);
        if (span) {
            const re2::StringPiece part = *matches ? parts[wanted - 1] : re2::StringPiece();
            span[0] = part.empty() ? 0 : static_cast<size_t>(part.data() - text);
            span[1] = part.size();
        }
        return TSDB_OK;
    } catch (const std::bad_alloc &) {
        return TSDB_NO_MEMORY;
    }
}

tsdb_status guarded_re2_group(const tsdb_regex *regex, const char *text, size_t bytes, const char *name,
                              size_t name_bytes, size_t span[2])
{
    try {
        const std::string wanted(name, name_bytes);
        const auto named = regex->NamedCapturingGroups().find(wanted);
        int group = named == regex->NamedCapturingGroups().end() ? -1 : named->second;

        for (int number = 0; number <= regex->NumberOfCapturingGroups(); number++) {
            char digits[16];
            (void)snprintf(digits, sizeof digits, "%d", number);
            group = wanted == digits ? number : group;
        }
        std::vector<re2::StringPiece> parts(static_cast<size_t>(group) + 1);
        bool found = group >= 0 && regex->Match({text, bytes}, 0, bytes, RE2::ANCHOR_BOTH, parts.data(), group + 1) &&
                     !parts.back().empty();
        span[0] = found ? static_cast<size_t>(parts.back().data() - text) : 0;
        span[1] = found ? parts.back().size() : 0;
        return TSDB_OK;
    } catch (const std::bad_alloc &) {
        return TSDB_NO_MEMORY;
    }
}

void guarded_re2_free(tsdb_regex *regex)
{
    delete regex;
}
