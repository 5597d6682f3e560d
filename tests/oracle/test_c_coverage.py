"""What docs/migrating.md says of the C functions, against TensorFlow's headers and ours."""

import re
from fnmatch import fnmatchcase
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
THEIRS = Path(find_spec("tensorflow").origin).parent / "include/tensorflow/c"
PAGE = (ROOT / "docs/migrating.md").read_text()


def declared(*headers):
    text = "\n".join(header.read_text() for header in headers)
    text = re.sub(r"//[^\n]*|/\*.*?\*/", "", text, flags=re.DOTALL)
    text = re.sub(r"^\s*#.*|typedef[^;{]*;", "", text, flags=re.MULTILINE)
    return set(re.findall(r"[\s*](TFE?_\w+)\s*\((?!\s*\*)", text))


def ours():
    return declared(*(ROOT / "include/compat").rglob("*.h"))


def rows():
    """Each row of the first table: TensorFlow's functions, and the two counts."""
    found = re.findall(r"^\| (`.*\.h`) \| (\d+) of (\d+) \|", PAGE, flags=re.MULTILINE)
    assert found
    for names, covered, total in found:
        headers = [THEIRS / name for name in re.findall(r"`(.*?)`", names)]
        yield declared(*headers), (int(covered), int(total))


def test_counts_are_those_of_the_headers():
    for theirs, counts in rows():
        assert (len(theirs & ours()), len(theirs)) == counts


def test_exactly_the_missing_functions_are_listed():
    table = PAGE.split("## What is missing")[1].split("\n\n")[2]
    patterns = re.findall(r"^\|.*\| (`.*`) \|$", table, flags=re.MULTILINE)
    patterns = re.findall(r"`(.*?)`", "".join(patterns))
    theirs = set().union(*(functions for functions, _ in rows()))
    listed = {name for name in theirs if any(fnmatchcase(name, p) for p in patterns)}
    assert listed == theirs - ours()


def test_the_headers_said_to_be_absent_are():
    headers = [THEIRS / name for name in ("env.h", "logging.h", "kernels_experimental.h")]
    assert not declared(*headers) & ours()
