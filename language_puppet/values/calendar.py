"""Ruby's `strftime` and `strptime`, on nanoseconds since 1970."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from language_puppet.errors import PuppetError, unsupported

_EPOCH = datetime(1970, 1, 1)
_MONTHS = "January February March April May June July August September October November December".split()
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()
_SHORTHANDS = {
    **{"c": "%a %b %e %H:%M:%S %Y", "D": "%m/%d/%y", "x": "%m/%d/%y", "F": "%Y-%m-%d", "T": "%H:%M:%S"},
    **{"X": "%H:%M:%S", "R": "%H:%M", "r": "%I:%M:%S %p", "v": "%e-%^b-%Y"},
}
_PLAIN_FORMATS = ("%FT%T.%N", "%FT%T", "%F %T.%N", "%F %T", "%F")
_ZONE_HOURS = {
    **{"z": 0, "ut": 0, "utc": 0, "gmt": 0, "wet": 0, "bst": 1, "cet": 1, "met": 1, "cest": 2, "eet": 2, "eest": 3},
    **{"msk": 3, "ist": 5.5, "sgt": 8, "jst": 9, "kst": 9, "nzst": 12, "nzdt": 13, "hst": -10, "akst": -9},
    **{"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7},
}
_ZONE = r"(?:gmt|utc?)?[-+]\d+(?::\d+){0,2}|[a-z]+\b"
# For each letter: the field it sets, and what it reads.
_READERS = {
    "Y": ("year", r"[-+]?\d+"),
    "y": ("short_year", r"\d\d?"),
    "m": ("month", r"1[0-2]|0?[1-9]"),
    **dict.fromkeys("de", ("day", r"3[01]|[12]\d|[0 ]?[1-9]")),
    **dict.fromkeys("Hk", ("hour", r"2[0-4]|[01 ]?\d")),
    **dict.fromkeys("Il", ("hour", r"1[0-2]|[0 ]?[1-9]")),
    "M": ("minute", r"[0-5]?\d"),
    "S": ("second", r"60|[0-5]?\d"),
    **dict.fromkeys("LN", ("fraction", r"\d+")),
    **dict.fromkeys("bBh", ("month_name", "|".join(_MONTHS + [name[:3] for name in _MONTHS]))),
    **dict.fromkeys("aA", ("", "|".join(_DAYS + [name[:3] for name in _DAYS]))),
    **dict.fromkeys("pP", ("half", r"[ap](?:m\b|\.m\.)")),
    **dict.fromkeys("zZ", ("zone", _ZONE)),
    **dict.fromkeys("nt", ("", r"\s*")),
    "s": ("", r"-?\d+"),
    "j": ("", r"\d{1,3}"),
    "%": ("", "%"),
}


def zone_offset(zone: str) -> int:
    """Seconds east of UTC."""
    if found := re.fullmatch(r"(?:gmt|utc?)?([-+])(\d\d?):?(\d\d)?:?(\d\d)?", zone, re.IGNORECASE):
        hours, minutes, seconds = (int(part or 0) for part in found.groups()[1:])
        return (hours * 3600 + minutes * 60 + seconds) * (-1 if found[1] == "-" else 1)
    if zone.lower() in _ZONE_HOURS:
        return int(_ZONE_HOURS[zone.lower()] * 3600)
    if re.fullmatch(r"[A-Za-z]{1,5}|current|[A-Za-z. ]+ time", zone, re.IGNORECASE):
        raise unsupported(f"the time zone '{zone}'")
    raise PuppetError(f"'{zone}' is not a time zone; use an abbreviation such as UTC, or an offset such as +01:00")


def strftime(nanoseconds: int, template: str, zone: str | None = None) -> str:
    offset = zone_offset(zone) // 60 * 60 if zone else 0
    seconds, fraction = divmod(nanoseconds, 10**9)
    try:
        at = _EPOCH + timedelta(seconds=seconds + offset)
    except OverflowError:
        raise unsupported("a Timestamp outside the years 1 to 9999") from None
    year, week, weekday = at.isocalendar()
    day, hour = at.timetuple().tm_yday, (at.hour - 1) % 12 + 1
    numbers = {
        **{"Y": (at.year, 4), "C": (at.year // 100, 2), "y": (at.year % 100, 2), "m": (at.month, 2), "j": (day, 3)},
        **{"d": (at.day, 2), "e": (at.day, 2), "H": (at.hour, 2), "k": (at.hour, 2), "I": (hour, 2), "l": (hour, 2)},
        **{"M": (at.minute, 2), "S": (at.second, 2), "s": (seconds, 1), "u": (weekday, 1), "w": (weekday % 7, 1)},
        **{"G": (year, 4), "g": (year % 100, 2), "V": (week, 2)},
        **{"U": ((day + 6 - weekday % 7) // 7, 2), "W": ((day + 7 - weekday) // 7, 2)},
    }
    month = _MONTHS[at.month - 1]
    day_name = _DAYS[weekday - 1]
    half = "AM" if at.hour < 12 else "PM"
    words = {"B": month, "b": month[:3], "h": month[:3], "A": day_name, "a": day_name[:3], "p": half}
    words |= {"P": half.lower(), "Z": "" if zone else "UTC", "n": "\n", "t": "\t", "%": "%"}

    def directive(found: re.Match[str]) -> str:
        flags, width, colons, letter = found[1], int(found[2] or 0), found[3], found[4]
        padding = {"_": " ", "0": "0"}.get(flags.strip("^#-")[-1:], "0" if letter in numbers.keys() - "ekl" else " ")
        if letter == "z":
            if width or flags or len(colons) > 2:
                raise unsupported(f"'{found[0]}' in a time format")
            parts = [abs(offset) // 3600, abs(offset) // 60 % 60, 0][: max(2, len(colons) + 1)]
            return ("-" if offset < 0 else "+") + colons[:1].join(f"{part:02}" for part in parts)
        if colons:
            return found[0]
        if letter in "LN":
            width = width or (3 if letter == "L" else 9)
            return f"{fraction:09}"[:width].ljust(width, "0")
        if letter in numbers:
            text, width = str(numbers[letter][0]), width or numbers[letter][1]
        elif letter in words or letter in _SHORTHANDS:
            text = words[letter] if letter in words else strftime(nanoseconds, _SHORTHANDS[letter], zone)
            if "#" in flags and letter in words:
                text = text.lower() if letter in "pZ" else text.upper()
        else:
            return found[0]
        text = text.upper() if "^" in flags else text
        return text if "-" in flags else text.rjust(width, padding)

    return re.sub(r"%([-0^#_]*)([0-9]{0,4})(:*)[EO]?(.)", directive, template)


def parse_time(text: str, templates: Sequence[str] | None = None, zone: str | None = None) -> int:
    templates = templates or [f"{template} %Z" for template in _PLAIN_FORMATS] + list(_PLAIN_FORMATS)
    for template in templates:
        fields = _read(text, template)
        if fields is not None and not (zone and "zone" in fields):
            return _nanoseconds(fields, zone or fields.get("zone"))
    also = ", with no zone of its own" if zone else ""
    raise PuppetError(f"'{text}' is not a time in the format {' or '.join(templates)}{also}")


def _read(text: str, template: str) -> dict[str, str] | None:
    template = re.sub(r"%(.)", lambda found: _SHORTHANDS.get(found[1], found[0]), template)
    fields, offset = {}, 0
    for piece in re.finditer(r"%[-0^#_]?:*(.)|(\s)|.", template, re.DOTALL):
        if piece[1] and piece[1] not in _READERS:
            raise unsupported(f"reading '{piece[0]}' in a time format")
        field, pattern = _READERS[piece[1] or "n"] if piece[1] or piece[2] else ("", f"(?-i:{re.escape(piece[0])})")
        if field == "year" and re.match(r"\d|%[YymdeHkIlMSLNjs]", template[piece.end() :]):
            pattern = r"[-+]?\d{1,4}"
        found = re.compile(pattern, re.IGNORECASE | re.ASCII).match(text, offset)
        if not found:
            return None
        fields[field], offset = found[0], found.end()
    return fields if offset == len(text) else None


def _nanoseconds(fields: dict[str, str], zone: str | None) -> int:
    number = {name: int(text) for name, text in fields.items() if name and text.strip(" +-").isdigit()}
    if "short_year" in number:
        number["year"] = number["short_year"] + (1900 if number["short_year"] >= 69 else 2000)
    if "month_name" in fields:
        number["month"] = [name[:3] for name in _MONTHS].index(fields["month_name"][:3].capitalize()) + 1
    if "half" in fields and "hour" in number:
        number["hour"] = number["hour"] % 12 + 12 * (fields["half"][0] in "pP")
    if "year" not in number:
        raise PuppetError("a Timestamp needs a year")
    if not 1 <= number["year"] <= 9999:
        raise unsupported("a Timestamp outside the years 1 to 9999")
    days = (datetime(number["year"], number.get("month", 1), 1) - _EPOCH).days + number.get("day", 1) - 1
    seconds = ((days * 24 + number.get("hour", 0)) * 60 + number.get("minute", 0)) * 60 + number.get("second", 0)
    return (seconds - (zone_offset(zone) if zone else 0)) * 10**9 + int(fields.get("fraction", "")[:9].ljust(9, "0"))
