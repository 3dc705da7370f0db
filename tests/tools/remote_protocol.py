"""Builds and reads the messages of Prometheus's remote write and remote read, and sends them to a server."""

import functools
import itertools
import struct
import unittest

from importing import run
from serving import Server

STALE = 0x7FF0000000000002
EQ, NEQ, RE, NRE = range(4)
LOWEST, HIGHEST = -(2**63), 2**63 - 1
LAST_MILLISECOND = HIGHEST // 10**6
HEADERS = {"Content-Encoding": "snappy", "Content-Type": "application/x-protobuf"}
EVERYTHING = (RE, "__name__", ".+")
STREAMED = b"\x12\x01\x01"  # follows a read's queries, to ask for STREAMED_XOR_CHUNKS
STREAMED_TYPE = "application/x-streamed-protobuf; proto=prometheus.ChunkedReadResponse"
CRC_TABLE = [functools.reduce(lambda crc, _: crc >> 1 ^ crc % 2 * 0x82F63B78, range(8), byte) for byte in range(256)]


def varint(number):
    number, digits = number % 2**64, bytearray()
    while number >= 128:
        digits.append(number % 128 + 128)
        number //= 128
    return bytes([*digits, number])


def take_varint(data, at):
    number = shift = 0
    while data[at] >= 128:
        number, shift, at = number + (data[at] - 128 << shift), shift + 7, at + 1
    return number + (data[at] << shift), at + 1


def field(number, content):
    """As proto3 does, it leaves out a zero."""
    if isinstance(content, int):
        return varint(8 * number) + varint(content) if content else b""
    content = content.encode() if isinstance(content, str) else content
    return varint(8 * number + 2) + varint(len(content)) + content


def fields(data, wanted):
    at, found = 0, []
    while at < len(data):
        key, at = take_varint(data, at)
        if key % 8 == 1:
            content, at = int.from_bytes(data[at : at + 8], "little"), at + 8
        else:
            content, at = take_varint(data, at)
            if key % 8 == 2:
                content, at = data[at : at + content], at + content
        found += [content] if key // 8 == wanted else []
    assert at == len(data)
    return found


def compress(data):
    return varint(len(data)) + (b"\xfc" + struct.pack("<I", len(data) - 1) + data if data else b"")


def compress_repeats(unit, count):
    """The unit and then so many copies of 64 bytes, which its length divides."""
    literal = bytes([len(unit) - 1 << 2]) + unit
    return varint(len(unit) + 64 * count) + literal + (b"\xfe" + struct.pack("<H", len(unit))) * count


def decompress(block):
    (size, at), out = take_varint(block, 0), bytearray()
    while at < len(block):
        kind, rest, at = block[at] % 4, block[at] // 4, at + 1
        width = max(rest - 59, 0) if kind == 0 else 1 << kind - 1
        number, at = int.from_bytes(block[at : at + width], "little"), at + width
        if kind == 0:
            length = (number if width else rest) + 1
            out += block[at : at + length]
            at += length
        else:
            length, offset = (rest % 8 + 4, rest // 8 * 256 + number) if kind == 1 else (rest + 1, number)
            start = len(out) - offset
            out += (out[start : start + length] * (length // offset + 1))[:length]
    assert len(out) == size
    return bytes(out)


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc = crc >> 8 ^ CRC_TABLE[(crc ^ byte) % 256]
    return crc ^ 0xFFFFFFFF


def signed(number):
    return (number - LOWEST) % 2**64 + LOWEST


def xor_samples(data):
    """Decodes one of Prometheus's XOR chunks, as times and the bits of values."""
    count, (first, at) = int.from_bytes(data[:2], "big"), take_varint(data, 2)
    samples = [(first // 2 ^ -(first % 2), int.from_bytes(data[at : at + 8], "big"))]
    interval, at = take_varint(data, at + 8) if count > 1 else (0, at + 8)
    digits, width, trailing = iter("".join(f"{byte:08b}" for byte in data[at:])), 0, 0

    def take(length):
        return int("".join(next(digits) for _ in range(length)), 2)

    while len(samples) < count:
        if len(samples) > 1 and take(1):
            length = next((length for length in (14, 17, 20) if not take(1)), 64)
            change = take(length)
            interval += change - 2**length * (change > 2 ** (length - 1))
        changes = take(1)
        if changes and take(1):
            leading, width = take(5), take(6) or 64
            trailing = 64 - leading - width
        samples.append((samples[-1][0] + interval, samples[-1][1] ^ (take(width) << trailing if changes else 0)))
    return samples


def labels_of(one):
    return [(fields(label, 1)[0].decode(), fields(label, 2)[0].decode()) for label in fields(one, 1)]


def frames(stream):
    """Each frame of a streamed answer, as its query's place, its labels and its chunks' bytes and samples."""
    at = 0
    while at < len(stream):
        length, at = take_varint(stream, at)
        crc, message, at = int.from_bytes(stream[at : at + 4], "big"), stream[at + 4 : at + 4 + length], at + 4 + length
        assert crc == crc32c(message)
        (one,), chunks = fields(message, 1), []
        for chunk in fields(one, 2):
            samples = xor_samples(data := fields(chunk, 4)[0])
            head = [signed(sum(fields(chunk, number))) for number in (1, 2, 3)]
            assert head == [samples[0][0], samples[-1][0], 1], head
            chunks.append((data, samples))
        yield sum(fields(message, 2)), labels_of(one), chunks


def bits(value):
    return struct.unpack("<Q", struct.pack("<d", value))[0]


def series(labels, *samples, more=b""):
    """A sample is a time and the bits of a value."""
    pairs = labels.items() if isinstance(labels, dict) else labels
    parts = [field(1, field(1, name) + field(2, value)) for name, value in pairs]
    parts += [field(2, (b"\x09" + struct.pack("<Q", value) if value else b"") + field(2, at)) for at, value in samples]
    return field(1, b"".join(parts) + more)


def later_request(*all_series):
    """The same series in remote write 2.0, where labels are symbols, and exemplars and histograms change places."""
    symbols, message = {b"": 0}, b""
    for one in fields(b"".join(all_series), 1):
        texts = [fields(label, number)[0] for label in fields(one, 1) for number in (1, 2)]
        parts = [field(1, b"".join(varint(symbols.setdefault(text, len(symbols))) for text in texts))]
        parts += [field(new, part) for old, new in ((2, 2), (4, 3), (3, 4)) for part in fields(one, old)]
        message += field(5, b"".join(parts) + field(5, field(1, 2)))
    return b"".join(field(4, symbol) for symbol in symbols) + message


def zigzag(number):
    return 2 * number if number >= 0 else -2 * number - 1


def double(number, value):
    return varint(8 * number + 1) + (struct.pack("<Q", value) if value == STALE else struct.pack("<d", value))


def buckets(first_field, counts, floats=False):
    """The spans of a dict from index to count, and then in the next two fields its deltas or its counts."""
    indexes, spans, end = sorted(counts), b"", 0
    for _, pairs in itertools.groupby(enumerate(indexes), lambda pair: pair[1] - pair[0]):
        run_of = [index for _, index in pairs]
        spans += field(first_field, field(1, zigzag(run_of[0] - end)) + field(2, len(run_of)))
        end = run_of[-1] + 1
    values = [counts[index] for index in indexes]
    if floats:
        return spans + field(first_field + 2, struct.pack(f"<{len(values)}d", *values))
    return spans + field(first_field + 1, b"".join(varint(zigzag(b - a)) for a, b in itertools.pairwise([0, *values])))


def histogram(at, positive=None, negative=None, *, schema=0, zero=(0.0, 0), total=0.0, floats=False, bounds=()):
    """For the `more` of a series. `zero` is the zero bucket's threshold and count."""
    positive, negative = positive or {}, negative or {}
    count = sum(positive.values()) + sum(negative.values()) + zero[1]
    parts = [double(2, count) + double(7, zero[1]) if floats else field(1, count) + field(6, zero[1])]
    parts += [double(3, total), field(4, zigzag(schema)), double(5, zero[0]), field(15, at)]
    parts += [buckets(8, negative, floats), buckets(11, positive, floats)]
    return field(4, b"".join(parts) + field(16, struct.pack(f"<{len(bounds)}d", *bounds)))


def named(name, **labels):
    return {"__name__": name, **labels}


def query(*matchers, first=LOWEST, last=HIGHEST):
    parts = (field(3, field(1, kind) + field(2, name) + field(3, value)) for kind, name, value in matchers)
    return field(1, field(1, first) + field(2, last) + b"".join(parts))


class Case(unittest.TestCase):
    options = ()

    def setUp(self):
        self.server = Server(*self.options)
        self.addCleanup(self.server.__exit__)

    def post(self, path, message, **headers):
        return self.server.request("POST", path, compress(message), HEADERS | headers)

    def write(self, *parts):
        return self.post("/api/v1/write", b"".join(parts))

    def store(self, *parts):
        answer = self.write(*parts)
        self.assertEqual(answer.status, 204, answer.body)

    def insert(self, tag, metric, seconds="1", value=1):
        self.assertEqual(run("insert", self.server.db, tag, metric, f"@{seconds}", value).returncode, 0)

    def results(self, *queries, **headers):
        """For each query, its series as labels and samples. It insists on the orders that Prometheus relies on, and
        that a streamed answer says the same."""
        answer, results = self.post("/api/v1/read", b"".join(queries), **headers), []
        self.assertEqual(answer.status, 200, answer.body)
        self.assertEqual({name: answer.headers[name] for name in HEADERS}, HEADERS)
        for result in fields(decompress(answer.body), 1):
            found, previous = [], []
            for one in fields(result, 1):
                labels, samples = labels_of(one), [(signed(fields(s, 2)[0]), fields(s, 1)[0]) for s in fields(one, 2)]
                self.assertEqual(labels, sorted(dict(labels).items()))
                self.assertEqual(samples, sorted(dict(samples).items()))
                self.assertLess(previous, labels)
                found.append((dict(labels), samples))
                previous = labels
            results.append(found)
        self.assertEqual(len(results), len(queries))
        some = slice(None, None, 1 + len(queries) // 50)  # decoding is slow here
        self.assertEqual(self.streamed(*queries[some], **headers), results[some])
        return results

    def streamed(self, *queries, **headers):
        answer, results = self.post("/api/v1/read", b"".join(queries) + STREAMED, **headers), [[] for _ in queries]
        self.assertEqual((answer.status, answer.headers["Content-Type"]), (200, STREAMED_TYPE), answer.body)
        for place, labels, chunks in frames(answer.body):
            results[place].append((dict(labels), [sample for _, samples in chunks for sample in samples]))
        return results

    def read(self, *matchers, **bounds):
        return self.results(query(*matchers, **bounds))[0]

    def labels(self, *matchers):
        return [labels for labels, _ in self.read(*matchers)]

    def assert_refused(self, answer, status, words):
        self.assertEqual(answer.status, status, answer.body)
        self.assertIn(words, answer.error)
