"""Writes the first inputs of fuzz_import --syntax=packed.

fuzz_import_packed_seeds.py DIR
"""

import bz2
import gzip
import json
import lzma
import sys
from pathlib import Path

from import_archives import table, tarred, zipped
from import_json import SHAPES, A, influx

WORKBOOK = [
    """<w><sheetData><row><c t="s"><v>0</v></c><c t="inlineStr"><is><t>a_x000D_"</t><rPh><t>b</t></rPh></is></c></row>
    <row r="3"><c r="A3" s="1"><v>45366.5</v></c><c r="C3"><f>1</f><v>1.234</v></c><c t="b"><v>1</v></c></row>
    <row><c t="d"><v>2024-03-15T10:00:00.5</v></c><c s="2"><v>1.5</v></c><c t="e"><v>#N/A</v></c></row>
    </sheetData><mergeCell ref="C3:C4"/></w>""",
    """<s><numFmts><numFmt numFmtId="164" formatCode="[Red]&quot;a&quot;\\ d[h]:mm"/></numFmts>
    <cellXfs><xf/><xf numFmtId="22"/><xf numFmtId="164"/></cellXfs></s>""",
    "<s><si><r><t>ti</t></r><t>me</t></si></s>",
    '<b><workbookPr date1904="1"/><sheet name="a" r:id="1"/><sheet state="hidden"/><calcPr fullCalcOnLoad="1"/></b>',
    """<r><r Id="1" Type="worksheet" Target="sheet"/><r Type="styles" Target="/styles"/>
    <r Type="sharedStrings" Target="strings"/></r>""",
]
MEMBERS = {"ü/a.csv": table(1), "b.csv.gz": gzip.compress(table(2)), "c.zip": zipped({"d.log": table(3)})}
DOCUMENTS = [
    *(json.dumps(value) for value, _ in SHAPES.values()),
    '{"metric":{"__name__":"m","a":"\\ud83d"},"values":[NaN,+Inf],"timestamps":[1,2]}',
    '[{"metric":{"__name__":"m"},"values":[[1,"2"]]},{"metric":{"__name__":"n"},"value":[1,"2"]}]',
    influx({"name": "m", "tags": {"a": "b"}, "columns": ["time", "v", "s"], "values": [[A, 1, "x"]]}),
]
PROFILES = [
    '#\ntime = 1,2\ntime-parts = date,clock\ntz = Europe/Berlin\nna = "a= x"\r\nna = -1\ncensored = half\nunordered',
    "delimiter = tab\ndecimal = ,\nheader-line = 2\ntime-origin = @0\ntime-unit = ms\ntag-from-filename = (a+)_",
]
FILES = [
    zipped(MEMBERS),
    tarred({"a.csv": table(1)})[:1536],
    gzip.compress(tarred(MEMBERS)),
    lzma.compress(table(1)) * 2,
    bz2.compress(table(1)) * 2,
]

seeds = [b"w" + "\f".join(WORKBOOK).encode(), *(b"j" + text.encode() for text in DOCUMENTS), *(b"f" + f for f in FILES)]
seeds += [b"p" + text.encode() for text in PROFILES]
for number, seed in enumerate(seeds):
    Path(sys.argv[1], f"seed-{number}").write_bytes(seed)
