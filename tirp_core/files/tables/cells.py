"""Cells into text, IDs and numbers. Callers pass each distinct value once, not every row."""

import numpy as np
import pandas as pd
import pyarrow as pa

from tirp_core.cohort import id_order

UNSURE_COMMA = "could have a decimal or a thousands comma; write it as 1.234 or 1234"
_MISSING = ["", "na", "n/a", "nan", "nat", "null", "<na>", "\\n", "?", ".", "inf", "-inf", "infinity"]
UNCALCULATED = "#UNCALCULATED"
"""What stands for a workbook's formula that was saved without its value."""
_SPREADSHEET_ERROR = r"#(n/a|div/0!|value!|ref!|name\?|num!|null!|spill!|calc!)"
# SAS and Stata write .a to .z, and de-identification leaves underscores.
_MISSING_CODE = rf"{_SPREADSHEET_ERROR}|\.[a-z]|__+"
_HIGH_OR_LOW = "hh?|ll?|hi|lo|high|low|crit|critical"
_MARKS = rf"{_HIGH_OR_LOW}| a|[(\[](?:{_HIGH_OR_LOW}|[acn])[)\]]|[*!" + "\u2191\u2193]"
_LAB_FLAG = "(?i)^([<>=\u2264\u2265 ]*-?[0-9.,]*[0-9]) *" + f"(?:{_MARKS})[ *!]*$"
_BOOKED_NEGATIVE = r"^\(([0-9][0-9.,]*)\)$|^([0-9][0-9.,]*[.,][0-9]+)-$"
_EXPONENT = r"([eE][-+]?[0-9]{1,3})?"
_POINT = rf"[-+]?(([0-9]+|[1-9][0-9]{{0,2}}(,[0-9]{{3}})+)(\.[0-9]*)?|\.[0-9]+){_EXPONENT}"
_COMMA = rf"[-+]?(([0-9]+|[1-9][0-9]{{0,2}}(\.[0-9]{{3}})+)(,[0-9]+)?|,[0-9]+){_EXPONENT}"
_SPACED = r"[-+]?[0-9]{1,3}([ '][0-9]{3})+([.,][0-9]+)?"
_BOUND = "[<>\u2264\u2265]"
_FLAGS = {"true": 1, "yes": 1, "y": 1, "t": 1, "false": 0, "no": 0, "n": 0, "f": 0}

# Only known units count, since "2b" is a stage and "4 West" a ward, "5FU" a drug and "3pm" a time.
_METRIC = "(?:[kdcmnpfu\u03bc]|mc)"
_UNIT_WORD = (
    rf"(?i:(?:[kmnpu\u03bc]|mc)gs?|[dcmfu\u03bc]l|[kcmnu\u03bc]m|[km\u03bc]u"
    rf"|{_METRIC}?(?:mol|eq|iu|osm|kat|pa|hz|cal)|[cm]m ?(?:hg|h2o)|m?bar|torr|psi"
    r"|[br]pm|lpm|cc|lbs?|oz|ft|inch(?:es)?|(?:unit|gram|litre|liter|point|week|wk|month|day|year|yr)s?"
    "|(?:hour|hr|minute|min|second|sec)s?|ms|msec|m[v2]|[cm]m[23]|%|\u2030|(?:\u00b0|deg) ?[cf]?)"
)
_COUNTED = "(?: ?[xX\u00d7*] ?| )10[*^Ee]?[0-9]+ ?"
_PER = rf"(?:/(?:[\d.]+ ?)?(?:{_UNIT_WORD}|(?i:[lghdsm]|[hl]pf)))+"
_UNIT = f" ?{_UNIT_WORD}| ?[gm]| [sdU]|(?:{_COUNTED}| ?[A-Za-z\u03bc]*){_PER}"
_AMOUNT = f"(?:{_BOUND}=? *)?[-+\u2212]?[.,]?[0-9]+(?:[.,][0-9]+|[ '][0-9]{{3}})*"
_WITH_UNIT = rf"^({_AMOUNT})(?: (?i:{_MARKS}))?({_UNIT})(?: (?i:{_MARKS}))?$"
# Without a space, only a body's temperature: 65F is a woman of 65, and 3C a stage.
_DEGREES = (
    r"^(\d{2,3}(?:[.,]\d+)?) ([CF])$",
    r"^([34]\d(?:[.,]\d+)?)(C)$",
    r"^((?:9|10)\d(?:[.,]\d+)?)(F)$",
)
FLAG_OR_UNIT = {"L": r"(?i)[mdc]l|cc|lit(re|er)s?", "h": r"(?i)(min|minute|hour|hr|day)s?|d"}
"""A lab's flags for low and high, which are litres and hours in a variable with one of these units."""


def cleaned(texts: pd.Series) -> pd.Series:
    """Text without padding or invisible characters."""
    if not texts.str.isascii().all():
        texts = texts.str.normalize("NFC").str.replace("[\u200b\ufeff]", "", regex=True)
        texts = texts.str.replace("[\u00a0\u202f]", " ", regex=True)
    return texts.str.strip(" \t\r\n\0")


def rearmed(texts: pd.Series) -> pd.Series:
    """Text without the apostrophe that kept a spreadsheet from running it."""
    return texts.str.replace(r"^'('*[=+\-@])", r"\1", regex=True)


def is_missing(texts: pd.Series) -> np.ndarray:
    lower = texts.str.lower()
    return (lower.isin(_MISSING) | lower.str.fullmatch(_MISSING_CODE)).to_numpy()


def is_broken(texts: pd.Series) -> np.ndarray:
    """Which cells are formulas that failed. `#N/A` is not: it is how a lookup says that there is nothing."""
    lower = texts.str.lower()
    return (
        (lower.str.fullmatch(_SPREADSHEET_ERROR) & (lower != "#n/a")) | (texts == UNCALCULATED)
    ).to_numpy()


def is_blank(texts: pd.Series) -> np.ndarray:
    """Which cells are truly missing, and not for a formula's failure."""
    return is_missing(texts) & ~is_broken(texts)


def labels_of(texts: pd.Series) -> pd.Series:
    """IDs, however a whole number is spelled. One that a spreadsheet has rounded becomes missing."""
    scientific = texts.str.fullmatch(r"-?[0-9]([.,][0-9]+)?[eE]\+[0-9]{1,2}")
    if scientific.any():
        texts = texts.mask(scientific, texts[scientific].map(_spelled_out))
    return texts.str.replace(r"^(-?(?:0|[1-9][0-9]*))(?:\.0+|,00?)$", r"\1", regex=True)


def in_id_order(labels: pd.Index) -> pd.Index:
    """As sorting by `id_order`, without a call for each of a hundred thousand numbers."""
    if not labels.str.fullmatch("0|[1-9][0-9]{0,17}").all():
        return pd.Index(sorted(labels.tolist(), key=id_order), dtype="str")
    return labels[np.argsort(pa.array(labels).cast(pa.int64()).to_numpy())]


def decimal_mark(texts: pd.Series) -> str:
    """The decimal mark that these numbers show, or "" if they show none or both."""
    point, comma = texts.str.fullmatch(_POINT), texts.str.fullmatch(_COMMA)
    shows_point, shows_comma = (point & ~comma).any(), (comma & ~point).any()
    if shows_point == shows_comma:
        return ""
    return "." if shows_point else ","


def unsure_point(texts: pd.Series) -> str | None:
    """A number such as 1.200, if no other shows what its point means."""
    texts = texts.str.replace(f"^{_BOUND}=? *", "", regex=True)
    either = texts.str.contains(".", regex=False) & texts.str.fullmatch(_POINT) & texts.str.fullmatch(_COMMA)
    return texts[either].iloc[0] if either.any() and not decimal_mark(texts) else None


def numbers_of(texts: pd.Series, file_mark: str = "") -> tuple[np.ndarray, np.ndarray]:
    """The finite numbers, NaN for the rest, and which could be either of two, as 1,234 can.

    `file_mark` is the decimal mark that other columns show, or ";" if only the separator hints at commas.
    """
    if file_mark != "," and texts.str.fullmatch(r"(-?[0-9]{1,20}(\.[0-9]+)?)?").all():
        return _parsed(texts.where(texts != "")), np.zeros(len(texts), bool)
    if not texts.str.isascii().all():
        texts = texts.str.normalize("NFKC").str.replace("\u2212", "-").str.replace("\u2019", "'")
    if (booked := texts.str.match(r"\(.*\)$|.+-$")).any():
        texts = texts.mask(booked, texts[booked].str.replace(_BOOKED_NEGATIVE, r"-\1\2", regex=True))
    if (spaced := texts.str.fullmatch(_SPACED)).any():
        texts = texts.mask(spaced, texts.str.replace("[ ']", "", regex=True))
    point, comma = texts.str.fullmatch(_POINT), texts.str.fullmatch(_COMMA)
    has_comma = texts.str.contains(",", regex=False)
    mark = (decimal_mark(texts) if has_comma.any() or file_mark == "," else ".") or file_mark
    as_comma = comma & (~point | (mark == ",") | (has_comma & (mark == ";")))
    plain = texts.str.replace(",", "").mask(as_comma, texts.str.replace(".", "").str.replace(",", "."))
    numbers = _parsed(plain.where(point | comma))
    unsure = (point & comma & has_comma & (mark == "")).to_numpy()
    return np.where(np.isfinite(numbers) & ~unsure, numbers, np.nan), unsure


def values_of(texts: pd.Series, file_mark: str = "") -> tuple[np.ndarray, pd.Series, np.ndarray]:
    """Each cell as a number or else as a word, a missing one as neither; and which are unsure numbers."""
    numbers, unsure = numbers_of(texts, file_mark)
    words = texts.mask(texts.str.fullmatch("(?i)true|false"), texts.str.lower())
    if (bounded := texts.str.match(_BOUND)).any():
        words = words.mask(bounded, _respelled_bounds(texts[bounded], decimal_mark(texts) or file_mark))
    return numbers, words.where(np.isnan(numbers) & ~unsure & ~is_missing(texts)), unsure


def split_units(texts: pd.Series) -> tuple[pd.Series, pd.Series]:
    """The texts with 5.2 in place of 5.2 mg/dL or 5.2 H, and each one's unit or ""."""
    units = pd.Series("", texts.index, dtype="str")
    if not texts.str.contains(r"\d[^\d.,]").any():
        return texts, units
    plain = texts if texts.str.isascii().all() else texts.str.normalize("NFKC")
    for pattern in (_WITH_UNIT, *_DEGREES):
        if (found := plain.str.fullmatch(pattern)).any():
            amount, unit = (plain.str.replace(pattern, group, regex=True) for group in (r"\1", r"\2"))
            texts, units = texts.mask(found, amount), units.mask(found, unit.str.strip())
    return texts.str.replace(_LAB_FLAG, r"\1", regex=True), units


def flags_of(texts: pd.Series) -> np.ndarray:
    """1 for yes, 0 for no and NaN for anything else."""
    numbers = numbers_of(texts)[0]
    words = texts.str.lower().map(_FLAGS).to_numpy(np.float64, na_value=np.nan)
    return np.where((numbers == 0) | (numbers == 1), numbers, words)


def _respelled_bounds(texts: pd.Series, mark: str) -> pd.Series:
    """One spelling, such as <=0.1, for every way to write a result at an assay's limit."""
    parts = texts.str.replace("\u2264", "<=").str.replace("\u2265", ">=").str.extract(r"(?s)([<>]=?) *(.*)")
    limits = pd.Series(numbers_of(parts[1], mark)[0], texts.index)
    spelled = parts[0] + limits.map(lambda limit: np.format_float_positional(limit, trim="-"))
    return spelled.where(limits.notna(), texts)


def _parsed(plain: pd.Series) -> np.ndarray:
    # Arrow rounds correctly; `pd.to_numeric` can be off in the last digit, which would change relations.
    return np.array(pa.array(plain).cast(pa.float64()).to_numpy(zero_copy_only=False))


def _spelled_out(text: str) -> str | None:
    mantissa, exponent = text.lower().replace(",", ".").split("e")
    number = float(f"{mantissa}e{exponent}")
    digits_lost = int(exponent) > len(mantissa.partition(".")[2])
    if abs(number) >= 2**53 or (digits_lost and int(exponent) >= 11):
        return None
    return str(int(number)) if number.is_integer() else repr(number)
