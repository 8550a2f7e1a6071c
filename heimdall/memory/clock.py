"""Times as the store keeps them: ISO 8601 in UTC with no offset, so that they sort as text."""

from datetime import UTC, datetime, timedelta


def now() -> str:
    return datetime.now(UTC).replace(tzinfo=None).isoformat(timespec="microseconds")


def at(time_ns: int) -> str:
    return (datetime(1970, 1, 1) + timedelta(microseconds=time_ns // 1000)).isoformat(timespec="microseconds")


def ago(seconds: float) -> str:
    try:
        return (datetime.now(UTC).replace(tzinfo=None) - timedelta(seconds=seconds)).isoformat()
    except OverflowError:
        return datetime.min.isoformat()


def normalise(text: str) -> str:
    """Any ISO 8601 date or time in the stored form, which is left as it is. Raises ValueError."""
    moment = datetime.fromisoformat(text.strip().upper())
    if moment.tzinfo is None:
        return text if len(text) in (19, 26) and text[10] == "T" and text[-1].isdigit() else moment.isoformat()
    try:
        return moment.astimezone(UTC).replace(tzinfo=None).isoformat()
    except OverflowError as error:
        raise ValueError(str(error)) from None


def comparable(time: str) -> str:
    """One spelling for each moment. A time that cannot be read stays as it is."""
    try:
        return normalise(time).removesuffix(".000000")
    except ValueError:
        return time


def age_days(timestamp: str) -> float:
    """A time that cannot be read counts as very old."""
    try:
        return max((datetime.fromisoformat(now()) - datetime.fromisoformat(timestamp)) / timedelta(days=1), 0.0)
    except (TypeError, ValueError):
        return float("inf")
