"""PromQL, evaluated one step at a time from its rules. An expression has its text, and its value `at` a time.

Times are in nanoseconds. Labels are sorted tuples of pairs, and an instant vector is a dict from labels to values.
"""

import bisect
import ctypes
import datetime
import decimal
import json
import math
import operator
import re
from collections import defaultdict
from itertools import pairwise
from math import inf, isfinite, isnan, nan

SECOND = 10**9
NAME = "__name__"
METADATA = (NAME, "__type__", "__unit__")


class UnanswerableError(Exception):
    pass


class Context:
    """The data, as {labels: (times, values)} with None for a stale marker, and the request's settings.

    `blur` is applied to each result whose last bits may differ between correct evaluators. Its second argument is the
    size of the terms that went into the result.
    """

    def __init__(self, series, lookback, subquery_step, blur=lambda value, scale: value):
        self.series, self.lookback, self.subquery_step, self.blur = series, lookback, subquery_step, blur
        self.known = {}

    def value(self, expression, time):
        if (expression, time) not in self.known:
            self.known[expression, time] = expression.at(self, time)
        return self.known[expression, time]

    def blurred(self, value, terms=()):
        return self.blur(value, max((abs(term) for term in terms if isfinite(term)), default=0.0))


# ---- Numbers ---------------------------------------------------------------------------------------------------------


def from_libm(name, arity=1):
    """Python's own functions raise an exception where these give a NaN or an infinity."""
    return ctypes.CFUNCTYPE(*[ctypes.c_double] * (arity + 1))((name, ctypes.CDLL("libm.so.6")))


floor, sqrt = from_libm("floor"), from_libm("sqrt")


def divide(a, b):
    return a / b if b else a * math.copysign(inf, b)


def total(values):
    return math.fsum(values) if all(abs(value) < 1e300 for value in values) else sum(values)


def mean(values):
    return total(values) / len(values)


def variance(values):
    middle = mean(values) if len(set(values)) > 1 else values[0]
    return mean([(value - middle) * (value - middle) for value in values])


def quantile(share, values):
    if not 0 <= share <= 1:
        return nan if isnan(share) else math.copysign(inf, share)
    ranked = sorted(values, key=lambda value: (not isnan(value), value))
    rank, weight = divmod(share * (len(ranked) - 1), 1)
    return ranked[int(rank)] * (1 - weight) + ranked[min(int(rank) + 1, len(ranked) - 1)] * weight


def greater(a, b):
    if inf in (a, b):
        return inf
    return nan if isnan(a) or isnan(b) else max(a, b, key=lambda value: (value, math.copysign(1, value)))


def lesser(a, b):
    return -greater(-a, -b)


def spelled(value):
    """The shortest digits that read back as the value, without an exponent."""
    if not isfinite(value):
        return "NaN" if isnan(value) else "+Inf" if value > 0 else "-Inf"
    return format(decimal.Decimal(repr(value)).normalize(), "f")


def dated(part):
    def apply(seconds):
        # Prometheus leaves the date of a NaN to the processor, and Python's calendar ends with the year 9999.
        if not abs(seconds) < 6e10:
            raise NotImplementedError
        return float(part(datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=int(seconds))))

    return apply


COMPARISONS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le}
COMPARISONS |= {">": operator.gt, ">=": operator.ge}
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": divide, "%": from_libm("fmod", 2)}
ARITHMETIC |= {"^": from_libm("pow", 2), "atan2": from_libm("atan2", 2)}
INEXACT = {name: from_libm(name) for name in "exp log2 log10 sin cos tan asin acos atan".split()}
INEXACT |= {name: from_libm(name) for name in "sinh cosh tanh asinh acosh atanh".split()} | {"ln": from_libm("log")}
CALENDAR = {
    "minute": dated(lambda date: date.minute),
    "hour": dated(lambda date: date.hour),
    "day_of_week": dated(lambda date: date.isoweekday() % 7),
    "day_of_month": dated(lambda date: date.day),
    "day_of_year": dated(lambda date: date.timetuple().tm_yday),
    "days_in_month": dated(lambda date: 32 - (date.replace(day=1) + datetime.timedelta(days=31)).day),
    "month": dated(lambda date: date.month),
    "year": dated(lambda date: date.year),
}
# These take a value and any scalars, and give None to drop the series.
OF_VALUES = {
    "-": operator.neg,
    "abs": abs,
    "ceil": from_libm("ceil"),
    "floor": floor,
    "sqrt": sqrt,
    "sgn": lambda value: math.copysign(1, value) if value < 0 or value > 0 else value,
    "deg": lambda value: value * 180 / math.pi,
    "rad": lambda value: value * math.pi / 180,
    "round": lambda value, unit=1.0: divide(floor(value * divide(1, unit) + 0.5), divide(1, unit)),
    "clamp": lambda value, low, high: None if high < low else greater(low, lesser(high, value)),
    "clamp_min": lambda value, low: greater(low, value),
    "clamp_max": lambda value, high: lesser(high, value),
    **{f"histogram_{part}": lambda value: None for part in ("avg", "count", "sum", "stddev", "stdvar")},
    **INEXACT,
    **CALENDAR,
}
# Each is an aggregation, and with _over_time a function of a window.
REDUCTIONS = {
    "sum": total,
    "avg": mean,
    "min": lambda values: min((value for value in values if not isnan(value)), default=nan),
    "max": lambda values: max((value for value in values if not isnan(value)), default=nan),
    "count": lambda values: float(len(values)),
    "stdvar": variance,
    "stddev": lambda values: sqrt(variance(values)),
}


# ---- Labels ----------------------------------------------------------------------------------------------------------


def labelled(pairs):
    return tuple(sorted((name, value) for name, value in dict(pairs).items() if value))


def without(labels, names):
    return tuple(pair for pair in labels if pair[0] not in names)


def grouped(labels, names, inverted):
    return without(labels, (*names, NAME)) if inverted else tuple(pair for pair in labels if pair[0] in names)


def unique(pairs):
    """Makes a vector, leaving out each value that is None."""
    pairs = [(labels, value) for labels, value in pairs if value is not None]
    if len(dict(pairs)) < len(pairs):
        raise UnanswerableError("two series have the same labels")
    return dict(pairs)


def nameless(pairs):
    return unique((without(labels, METADATA), value) for labels, value in pairs)


def quoted(name):
    return name if name.isidentifier() else json.dumps(name)


def listed(names):
    return f"({', '.join(map(quoted, names))})"


# ---- Expressions -----------------------------------------------------------------------------------------------------


class Expression:
    text = ""
    arguments = ()
    is_scalar = False


class Literal(Expression):
    is_scalar = True

    def __init__(self, value):
        self.value = value
        self.text = json.dumps(value) if isinstance(value, str) else spelled(value)

    def at(self, context, time):
        return self.value


class Timed(Expression):
    """A selector or a subquery. With a span, its value is {labels: [(time, value), ...]}."""

    def __init__(self, text, span, offset, fixed):
        self.span, self.offset, self.fixed = span, offset, fixed
        self.text = text + (f" offset {offset // 10**6}ms" if offset else "")
        self.text += "" if fixed is None else f" @ {fixed[0]}"

    def end(self, time):
        return (time if self.fixed is None else self.fixed[1]) - self.offset


class Selector(Timed):
    def __init__(self, matchers, span=0, offset=0, fixed=None):
        inside = ", ".join(f"{quoted(name)}{sign}{json.dumps(value)}" for name, sign, value in matchers)
        super().__init__(f"{{{inside}}}" + (f"[{span / SECOND}]" if span else ""), span, offset, fixed)
        self.matchers = matchers
        self.selected = None

    def selects(self, labels):
        def holds(found, sign, value):
            return (bool(re.fullmatch(value, found, re.S)) if "~" in sign else found == value) != (sign[0] == "!")

        return all(holds(dict(labels).get(name, ""), sign, value) for name, sign, value in self.matchers)

    def samples(self, context, time, span):
        if self.selected is None:
            self.selected = [series for series in context.series.items() if self.selects(series[0])]
        for labels, (times, values) in self.selected:
            first, end = (bisect.bisect_right(times, self.end(time) - back) for back in (span, 0))
            yield labels, list(zip(times[first:end], values[first:end], strict=True))

    def latest(self, context, time):
        found = self.samples(context, time, context.lookback)
        return {labels: samples[-1] for labels, samples in found if samples and samples[-1][1] is not None}

    def at(self, context, time):
        if not self.span:
            return {labels: value for labels, (_, value) in self.latest(context, time).items()}
        found = self.samples(context, time, self.span)
        live = {labels: [sample for sample in samples if sample[1] is not None] for labels, samples in found}
        return {labels: samples for labels, samples in live.items() if samples}


class Subquery(Timed):
    def __init__(self, inner, span, step, offset=0, fixed=None):
        super().__init__(f"({inner.text})[{span / SECOND}:{step / SECOND or ''}]", span, offset, fixed)
        self.arguments, self.step = (inner,), step

    def steps(self, context, first, last):
        """The times at which the windows of the steps from `first` to `last` need the inner expression."""
        step = self.step or context.subquery_step
        return range(((self.end(first) - self.span) // step + 1) * step, self.end(last) + 1, step)

    def at(self, context, time):
        found = defaultdict(list)
        for step in self.steps(context, time, time):
            for labels, value in context.value(self.arguments[0], step).items():
                found[labels].append((step, value))
        return found


def extrapolated(name, times, values, end, span):
    change = values[-1] - values[0]
    for before, after in pairwise(values):
        change += before if name != "delta" and after < before else 0
    sampled = (times[-1] - times[0]) / SECOND
    spacing = sampled / (len(times) - 1)
    gaps = (times[0] - (end - span)) / SECOND, (end - times[-1]) / SECOND
    lead, trail = (spacing / 2 if gap >= 1.1 * spacing else gap for gap in gaps)
    if name != "delta" and change > 0 and values[0] >= 0:
        lead = min(lead, sampled * values[0] / change)
    return change * ((sampled + lead + trail) / sampled / (span / SECOND if name == "rate" else 1))


def fitted(times, values, now):
    """The slope of the least-squares line, and its value now."""
    if not all(map(isfinite, values)):
        return nan, nan
    xs = [(time - now) / SECOND for time in times]
    x, y = mean(xs), mean(values) if len(set(values)) > 1 else values[0]
    slope = total([(a - x) * (b - y) for a, b in zip(xs, values, strict=True)]) / total([(a - x) ** 2 for a in xs])
    return slope, y - slope * x


OF_ANY_WINDOW = {f"{name}_over_time": reduce for name, reduce in REDUCTIONS.items()} | {
    "first_over_time": lambda values: values[0],
    "last_over_time": lambda values: values[-1],
    "present_over_time": lambda values: 1.0,
    "changes": lambda values: float(sum(a != b and not (isnan(a) and isnan(b)) for a, b in pairwise(values))),
    "resets": lambda values: float(sum(b < a for a, b in pairwise(values))),
    "quantile_over_time": lambda values, share: quantile(share, values),
}
OF_TWO_SAMPLES = ("rate", "increase", "delta", "irate", "idelta", "deriv", "predict_linear")
ROUNDED = re.compile("sum|avg|std|rate|increase|delta|deriv|predict")


def of_window(name, times, values, scalars, window, time):
    if name in OF_ANY_WINDOW:
        return OF_ANY_WINDOW[name](values, *scalars)
    if len(values) < 2:
        return None
    if name == "idelta":
        return values[-1] - values[-2]
    if name == "irate":
        return (values[-1] - (0 if values[-1] < values[-2] else values[-2])) / ((times[-1] - times[-2]) / SECOND)
    if name in ("deriv", "predict_linear"):
        slope, now = fitted(times, values, time)
        return slope * scalars[0] + now if scalars else slope
    return extrapolated(name, times, values, window.end(time), window.span)


def bucket_quantile(bounds, counts, share):
    if not 0 <= share <= 1:
        return quantile(share, [])
    for i in range(1, len(counts)):
        if counts[i] < counts[i - 1] or math.isclose(counts[i], counts[i - 1], rel_tol=2e-12):
            counts[i] = counts[i - 1]
    if bounds[-1] != inf or len(bounds) < 2 or counts[-1] == 0:
        return nan
    rank = share * counts[-1]
    i = next((i for i, count in enumerate(counts[:-1]) if count >= rank), None)
    if i is None or (i == 0 and bounds[0] <= 0):
        return bounds[-2 if i is None else 0]
    lower, below = (bounds[i - 1], counts[i - 1]) if i else (0, 0)
    return lower + (bounds[i] - lower) * divide(rank - below, counts[i] - below)


def bucket_fraction(bounds, counts, low, high):
    def below(value):
        for lower, upper, before, count in zip(
            [0 if bounds[0] > 0 else -inf, *bounds], bounds, [0, *counts], counts, strict=False
        ):
            if value <= lower:
                return before
            if value < upper:
                return count if lower == -inf else before + (count - before) * (value - lower) / (upper - lower)
        return counts[-1]

    if bounds[-1] != inf or counts[-1] == 0 or isnan(low) or isnan(high):
        return nan
    return 0.0 if low >= high else (min(below(high), counts[-1]) - min(below(low), counts[-1])) / counts[-1]


def histograms(vector):
    """Yields the labels, the ascending bounds and the counts of each classic histogram."""
    found = defaultdict(lambda: defaultdict(float))
    for labels, count in vector.items():
        if re.fullmatch(r"[-+]?([0-9.]+(e-?[0-9]+)?|Inf)", bound := dict(labels).get("le", "")):
            found[without(labels, ["le"])][float(bound)] += count
    for labels, buckets in found.items():
        yield labels, *map(list, zip(*sorted(buckets.items()), strict=True))


def replaced(labels, target, replacement, source, pattern):
    def group(reference):
        name = reference[1] or reference[2]
        key = int(name) if name.isdigit() and int(name) <= match.re.groups else name
        return (match[key] or "") if isinstance(key, int) or key in match.re.groupindex else ""

    if not (match := re.fullmatch(pattern, dict(labels).get(source, ""), re.S)):
        return labels
    pieces = (re.sub(r"\$(\w+)|\$\{(\w+)\}", group, piece) for piece in replacement.split("$$"))
    return labelled([*labels, (target, "$".join(pieces))])


def joined(labels, target, separator, *sources):
    return labelled([*labels, (target, separator.join(dict(labels).get(source, "") for source in sources))])


def absent_labels(expression):
    """Those for which a selector has one equality, and no matcher after that."""
    matchers = getattr(expression, "matchers", ())
    last = {name: (sign, value) for name, sign, value in matchers if name != NAME}
    equalities = [name for name, sign, _ in matchers if sign == "="]
    return labelled(
        (name, value) for name, (sign, value) in last.items() if sign == "=" and equalities.count(name) == 1
    )


class Call(Expression):
    def __init__(self, name, *arguments):
        self.name, self.arguments = name, arguments
        self.text = f"{name}({', '.join(argument.text for argument in arguments)})"
        self.is_scalar = name in ("time", "pi", "scalar") or (name == "-" and arguments[0].is_scalar)

    def at(self, context, time):
        name, first = self.name, next((argument for argument in self.arguments if not argument.is_scalar), None)
        scalars = [context.value(argument, time) for argument in self.arguments if argument.is_scalar]
        if name in ("time", "pi"):
            return time / SECOND if name == "time" else math.pi
        if not first:
            return -scalars[0] if name == "-" else {(): scalars[0] if scalars else CALENDAR[name](time / SECOND)}

        vector = context.value(first, time)
        if name == "scalar":
            return next(iter(vector.values())) if len(vector) == 1 else nan
        if name in ("sort", "sort_desc"):
            return vector
        if name in ("absent", "absent_over_time"):
            return {} if vector else {absent_labels(first): 1.0}
        if name in ("label_replace", "label_join"):
            relabel = replaced if name == "label_replace" else joined
            return unique((relabel(labels, *scalars), value) for labels, value in vector.items())
        if name == "timestamp" and isinstance(first, Selector):
            return nameless((labels, when / SECOND) for labels, (when, _) in first.latest(context, time).items())
        if name == "timestamp":
            return nameless((labels, time / SECOND) for labels in vector)
        if name in ("histogram_quantile", "histogram_fraction"):
            apply = bucket_quantile if name == "histogram_quantile" else bucket_fraction
            found = list(histograms(vector))
            if not all(isfinite(count) for _, _, counts in found for count in counts):
                raise NotImplementedError  # Prometheus's answer then depends on the order of its binary search.
            return nameless((labels, context.blurred(apply(*buckets, *scalars))) for labels, *buckets in found)
        if name in OF_VALUES:
            blur = context.blurred if name in INEXACT else lambda value: value
            return nameless((labels, blur(OF_VALUES[name](value, *scalars))) for labels, value in vector.items())

        results = []
        for labels, samples in vector.items():
            times, values = zip(*samples, strict=True)
            if (result := of_window(name, times, values, scalars, first, time)) is not None:
                exact = name in ("first_over_time", "last_over_time", "count_over_time", "changes", "resets")
                results.append(
                    (labels, result if exact else context.blurred(result, values * bool(ROUNDED.match(name))))
                )
        return unique(results) if name in ("first_over_time", "last_over_time") else nameless(results)


class Aggregate(Expression):
    def __init__(self, name, names, inverted, *arguments):
        self.name, self.names, self.inverted, self.arguments = name, names, inverted, arguments
        self.text = f"{name} {'without' if inverted else 'by'} {listed(names)} " + Call("", *arguments).text

    def at(self, context, time):
        *parameter, vector = (context.value(argument, time) for argument in self.arguments)
        name, names, groups = self.name, self.names, defaultdict(list)
        for labels, value in sorted(vector.items()):
            if name == "count_values":
                labels = labelled([*labels, (parameter[0], spelled(value))])
                names = self.names if self.inverted else (*self.names, parameter[0])
            groups[grouped(labels, names, self.inverted)].append((labels, value))

        if name in ("topk", "bottomk"):
            if not parameter[0] < 2**63:
                raise UnanswerableError("k is a NaN, or is too large")
            sign = -1 if name == "topk" else 1

            def rank(member):
                """The language leaves open which of equal values are kept."""
                return isnan(member[1]), 0 if isnan(member[1]) else sign * member[1], context.blurred(1.0)

            kept = int(max(parameter[0], 0))
            return {labels: value for members in groups.values() for labels, value in sorted(members, key=rank)[:kept]}

        results = {}
        for labels, members in groups.items():
            values = [value for _, value in members]
            if name in ("group", "count", "count_values"):
                results[labels] = 1.0 if name == "group" else float(len(values))
            else:
                result = quantile(*parameter, values) if parameter else REDUCTIONS[name](values)
                results[labels] = context.blurred(result, values * bool(ROUNDED.match(name)))
        return results


class Binary(Expression):
    def __init__(self, sign, left, right, is_bool=False, names=(), inverted=True, side="", included=()):
        self.sign, self.arguments, self.is_bool = sign, (left, right), is_bool
        self.names, self.inverted, self.side, self.included = names, inverted, side, included
        self.is_scalar = left.is_scalar and right.is_scalar
        modifiers = " bool" * is_bool
        modifiers += f" {'ignoring' if inverted else 'on'} {listed(names)}" if names or side or not inverted else ""
        modifiers += f" group_{side} {listed(included)}" if side else ""
        self.text = f"({left.text}) {sign}{modifiers} ({right.text})"

    def key(self, labels):
        return grouped(labels, self.names, self.inverted)

    def apply(self, context, a, b, kept):
        if self.sign in ARITHMETIC:
            result = ARITHMETIC[self.sign](a, b)
            return context.blurred(result) if self.sign in ("^", "atan2") else result
        holds = COMPARISONS[self.sign](a, b)
        return float(holds) if self.is_bool else kept if holds else None

    def at(self, context, time):
        left, right = (context.value(argument, time) for argument in self.arguments)
        collect = nameless if self.sign in ARITHMETIC or self.is_bool else unique
        if self.is_scalar:
            return self.apply(context, left, right, None)
        if self.arguments[0].is_scalar:
            return collect((labels, self.apply(context, left, value, value)) for labels, value in right.items())
        if self.arguments[1].is_scalar:
            return collect((labels, self.apply(context, value, right, value)) for labels, value in left.items())
        if self.sign == "or":
            taken = set(map(self.key, left))
            return left | {labels: value for labels, value in right.items() if self.key(labels) not in taken}
        if self.sign in ("and", "unless"):
            found = set(map(self.key, right))
            return {labels: v for labels, v in left.items() if (self.key(labels) in found) == (self.sign == "and")}
        return self.matched(context, left, right) if left and right else {}

    def matched(self, context, left, right):
        many, one = (right, left) if self.side == "right" else (left, right)
        partners = unique((self.key(labels), (dict(labels), value)) for labels, value in one.items())
        results, matches = [], []
        for labels, value in many.items():
            if (key := self.key(labels)) not in partners:
                continue
            partner, other = partners[key]
            labels = without(labels, METADATA) if self.sign in ARITHMETIC else labels
            if not self.side:
                labels = without(labels, self.names) if self.inverted else grouped(labels, self.names, False)
            labels = labelled([*labels, *((name, partner.get(name)) for name in self.included)])
            labels = without(labels, METADATA) if self.is_bool else labels
            a, b = (other, value) if self.side == "right" else (value, other)
            results.append((labels, self.apply(context, a, b, a)))
            matches.append(((key, labels) if self.side else key, True))
        unique(matches)  # A second match is an error even if a comparison filters it away.
        return unique(results)


def evaluate(context, expression, times):
    """Gives {labels: [(time, value), ...]}."""
    result = defaultdict(list)
    for time in times:
        value = context.value(expression, time)
        for labels, found in ({(): value} if expression.is_scalar else value).items():
            result[labels] += found if getattr(expression, "span", 0) else [(time, found)]
    return dict(result)


def evaluate_between_windows(context, expression, times):
    """Evaluates each subquery at all of its steps, as Prometheus does, to raise the errors of those in no window."""
    for time in times:
        context.value(expression, time)
    if times and isinstance(expression, Subquery):
        times = expression.steps(context, times[0], times[-1])
    for argument in expression.arguments:
        evaluate_between_windows(context, argument, times)
