// As much of PromQL's syntax as completion needs. The server does the parsing.

export const FUNCTIONS = `abs absent absent_over_time acos acosh asin asinh atan atanh avg avg_over_time bottomk ceil
    changes clamp clamp_max clamp_min cos cosh count count_over_time count_values day_of_month day_of_week day_of_year
    days_in_month deg delta deriv exp first_over_time floor group histogram_fraction histogram_quantile hour idelta
    increase irate label_join label_replace last_over_time ln log10 log2 max max_over_time min min_over_time minute month
    pi predict_linear present_over_time quantile quantile_over_time rad rate resets round scalar sgn sin sinh sort
    sort_desc sqrt stddev stddev_over_time stdvar stdvar_over_time sum sum_over_time tan tanh time timestamp topk vector
    year`.split(/\s+/);

const LABEL_LISTS = ["by", "without", "on", "ignoring", "group_left", "group_right"];
export const KEYWORDS = [...LABEL_LISTS, "and", "or", "unless", "offset", "bool", "atan2"];

// A string, which may lack its end; a comment; a word; a matcher's operator; or any other character.
const TOKEN = /"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|`[^`]*`?|#.*|[\p{L}\p{N}_:.]+|[=!]~|!=|\S/gu;

const isWord = (/** @type {string} */ text) => /^[\p{L}_:]/u.test(text);
export const isString = (/** @type {string} */ text) => /^["'`]/.test(text);

/** @param {string} text */
export function tokenize(text) {
    return [...text.matchAll(TOKEN)].map(({ 0: text, index = 0 }) => ({
        text,
        start: index,
        end: index + text.length,
    }));
}

/** The name that a word or a string stands for. @param {string} text @returns {string} */
export function unquote(text) {
    if (!isString(text)) return text;
    const inside = text.slice(1, text.length > 1 && text.endsWith(text[0]) ? -1 : undefined);
    try {
        return text[0] === "`" ? inside : JSON.parse(`"${inside}"`);
    } catch {
        return inside;
    }
}

/** @param {string} name */
export function spellLabel(name) {
    return /^[a-z_]\w*$/i.test(name) ? name : JSON.stringify(name);
}

/** @param {string} name */
export function spellMetric(name) {
    const isReserved = [...KEYWORDS, ...FUNCTIONS, "inf", "nan"].includes(name.toLowerCase());
    return /^[a-z_:][\w:]*$/i.test(name) && !isReserved ? name : `{${JSON.stringify(name)}}`;
}

/**
 * Says what may stand at the caret, and which text it would replace. A `name` is in braces, so it is a label's or a
 * metric's. In braces, `metric` is the selector's.
 * @param {string} text
 * @param {number} caret
 */
export function placeAt(text, caret) {
    const tokens = tokenize(text), before = tokens.filter(({ start }) => start < caret), last = before.at(-1);
    const current = last && last.end >= caret && (isWord(last.text) || isString(last.text)) ? before.pop() : undefined;
    const isClosed = current && isString(current.text) && current.text.length > 1 &&
        current.text.endsWith(current.text[0]);
    const { start = caret, end = caret } = current ?? {};
    const texts = before.map((token) => token.text), previous = texts.at(-1) ?? "";

    /** @type {number[]} */
    const open = [];
    texts.forEach((token, i) => "([{".includes(token) ? open.push(i) : ")]}".includes(token) && open.pop());
    const at = open.at(-1) ?? -1, outside = texts[at - 1] ?? "", inside = texts[at + 1] ?? "";
    const prefix = isWord(outside) && !KEYWORDS.includes(outside) ? outside : "";
    const metric = prefix || (isString(inside) && texts[at + 2] === "," ? unquote(inside) : "");

    let kind = isString(current?.text ?? "") ? "nothing" : "operand";
    if (
        texts[at] === "[" || (isClosed && end === caret) || (!current && /^[#\d]/.test(previous) && last?.end === caret)
    ) {
        kind = "nothing";
    } else if (texts[at] === "{") {
        kind = /^(=|!=|[=!]~)$/.test(previous)
            ? "value"
            : !"{,".includes(previous)
            ? "nothing"
            : metric
            ? "label"
            : "name";
    } else if (texts[at] === "(" && LABEL_LISTS.includes(outside.toLowerCase())) {
        kind = "label";
    }
    return {
        kind,
        start,
        // A string without an end runs on over whatever follows the caret.
        end: current && isString(current.text) && !isClosed ? caret : end,
        typed: unquote(text.slice(start, caret)),
        metric: texts[at] === "{" ? metric : "",
        label: unquote(texts.at(-2) ?? ""),
        isPattern: previous.endsWith("~"),
    };
}
