"""Sharing a number of characters out among results."""

from heimdall.base.record import Record
from heimdall.base.text import printable
from heimdall.cli.memory.render import result_lines
from heimdall.memory.search.hits import Hit
from heimdall.memory.search.passages import excerpt
from heimdall.memory.search.question import Concept

# Fewer results are better than passages too short to be understood.
_LEAST_SHARE, _LEAST_WIDTH = 450, 40
# One long row takes a quarter of the room, or this much: the rest of it is a `show` away.
_AMPLE_SHARE = 2000


class Budget(Record):
    """Counts characters as they are printed: with line ends, and with what the encoding lacks spelled out."""

    encoding: str = "utf-8"

    def size(self, lines: list[str]) -> int:
        text = "".join(printable(line) + "\n" for line in lines)
        return len(text.encode(self.encoding, "backslashreplace").decode(self.encoding))

    def first_lines(self, lines: list[str], room: int) -> list[str]:
        return [line for line in lines if (room := room - self.size([line])) >= 0]

    def results(self, hits: list[Hit], concepts: list[Concept], room: int) -> list[list[str]]:
        """The lines of the first hits that fit. Short ones are whole, and the long ones share what those leave."""
        most = max(room // 4, _AMPLE_SHARE)
        needs: list[int] = []
        unpromised = room
        for hit in hits:
            need = most if len(hit.text) > most else min(self.size(_lines(hit, concepts, most)), most)
            unpromised -= min(need, _LEAST_SHARE)
            if needs and unpromised < 0:
                break
            needs.append(need)
        blocks: dict[int, list[str]] = {}
        for place in sorted(range(len(needs)), key=needs.__getitem__):
            share = min(room // (len(needs) - len(blocks)), most)
            blocks[place] = self._fitted(hits[place], concepts, share)
            room -= self.size(blocks[place])
        return [blocks[place] for place in range(len(needs)) if blocks[place]]

    def _fitted(self, hit: Hit, concepts: list[Concept], share: int) -> list[str]:
        """Nothing, if not even the heading and a few words fit."""
        frame = self.size(result_lines(hit, "", "", True))
        width = share if len(hit.text) <= share else share - frame
        while width >= _LEAST_WIDTH:
            lines = _lines(hit, concepts, width)
            if (size := self.size(lines)) <= share:
                return lines
            # Marks and escapes take room in proportion to the text.
            width = min(width, len(hit.text)) * (share - frame) // max(size - frame, 1) - 8
        return []


def _lines(hit: Hit, concepts: list[Concept], width: int) -> list[str]:
    return result_lines(hit, *excerpt(hit, concepts, width))
