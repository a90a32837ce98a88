"""Finds the pictures and charts among the objects that a PDF page draws."""

import ctypes
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

# In points, as all lengths here. Anything thinner is a rule.
_THIN = 3
_ARROWHEAD, _LONG_SHAPE = 15, 30
# Parts that are this near belong to one drawing. A picture's tiles touch.
_SHAPE_GAP, _TILE_GAP = 45, 2
_FEWEST_PARTS = 3
_POINTS_SAMPLED, _MOST_SAMPLED = 24, 300
_MAX_DEPTH = 6
# No figure lies between two objects of text that are this few apart, and this near in height.
_STRIDE, _NEXT_LINES = 32, 40
# What covers this share of the page is its background, or a scan under its OCR layer.
_BACKGROUND_SHARE = 0.8
# Pictures are tiles of one if they fill this share of the box round them.
_MIN_COVER = 0.7
# A box with round corners runs less than this share of its shorter side aslant.
_MIN_SLANT = 0.3


class Rect(NamedTuple):
    """A rectangle in the page's own coordinates, where y runs upwards."""

    left: float
    bottom: float
    right: float
    top: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    @property
    def area(self) -> float:
        return self.width * self.height


class Drawing(NamedTuple):
    """A picture, or a group of shapes.

    `size` tells apart two of the same shape: a picture's bytes, or a count of shapes.
    """

    kind: Literal["picture", "shapes"]
    box: Rect
    size: int


def drawings(page: pdfium.PdfPage) -> list[Drawing]:
    """The pictures, and the groups of bars, curves and slanting lines. A ruled table has none."""
    parts = _Parts()
    parts.gather(page.raw, raw.FPDFPage_CountObjects, raw.FPDFPage_GetObject, None, 0)
    largest = _BACKGROUND_SHARE * Rect(*page.get_bbox()).area
    sizes = {box: size for box, size in parts.pictures if box.area < largest}
    found = []
    for tiles in _groups(list(sizes), _TILE_GAP):
        box = _around(tiles)
        if box.area * _MIN_COVER <= sum(tile.area for tile in tiles) and box.area < largest:
            found.append(Drawing("picture", box, sum(sizes[tile] for tile in tiles)))
        elif box.area < largest:
            found += [Drawing("picture", tile, sizes[tile]) for tile in tiles]
    slanting = [box for box in parts.slanting if box.area < largest]
    for shapes in _groups([*slanting, *_bars(parts.rectangles)], _SHAPE_GAP):
        is_long = any(max(each.width, each.height) >= _LONG_SHAPE for each in shapes)
        if is_long or len(shapes) >= _FEWEST_PARTS:
            found.append(Drawing("shapes", _around(shapes), len(shapes)))
    return found


class _Parts:
    """Gathers a page's pictures, rectangles and slanting paths.

    Uses PDFium's own calls, since a page of tables has thousands of objects.
    """

    def __init__(self) -> None:
        self.pictures: list[tuple[Rect, int]] = []
        self.slanting: list[Rect] = []
        self.rectangles: list[Rect] = []
        self._sampled = 0

    def gather(
        self, holder: Any, count: Any, get: Any, matrix: pdfium.PdfMatrix | None, depth: int
    ) -> None:
        left, bottom, right, top = sides = [ctypes.c_float() for _ in range(4)]
        pointers = [ctypes.pointer(side) for side in sides]
        for kind, item in _all_but_text(holder, count(holder), get):
            if not raw.FPDFPageObj_GetBounds(item, *pointers):
                continue
            edges = (left.value, bottom.value, right.value, top.value)
            edges = matrix.on_rect(*edges) if matrix else edges
            is_thick = edges[2] - edges[0] > _THIN < edges[3] - edges[1]
            if kind == raw.FPDF_PAGEOBJ_PATH and is_thick:
                self._add_path(item, Rect(*edges))
            elif kind == raw.FPDF_PAGEOBJ_IMAGE and is_thick:
                self.pictures.append(
                    (Rect(*edges), raw.FPDFImageObj_GetImageDataRaw(item, None, 0))
                )
            elif kind == raw.FPDF_PAGEOBJ_FORM and depth < _MAX_DEPTH:
                own = raw.FS_MATRIX()
                raw.FPDFPageObj_GetMatrix(item, own)
                inner = pdfium.PdfMatrix.from_raw(own).multiply(matrix or pdfium.PdfMatrix())
                calls = raw.FPDFFormObj_CountObjects, raw.FPDFFormObj_GetObject
                self.gather(item, *calls, inner, depth + 1)

    def _add_path(self, path: Any, box: Rect) -> None:
        points = raw.FPDFPath_CountSegments(path)
        may_be_arrowhead = points == 4 and max(box.width, box.height) < _ARROWHEAD
        if points in (4, 5) and not may_be_arrowhead:
            self.rectangles.append(box)
        elif self._sampled < _MOST_SAMPLED:
            self._sampled += 1
            if _slants(path, points):
                self.slanting.append(box)


def _all_but_text(holder: Any, count: int, get: Any) -> Iterator[tuple[int, Any]]:
    """Strides over text that runs straight on: some programs make an object of each letter."""
    index = run = 0
    while index < count:
        item = get(holder, index)
        kind = raw.FPDFPageObj_GetType(item)
        run = run + 1 if kind == raw.FPDF_PAGEOBJ_TEXT else 0
        if not run:
            yield kind, item
        elif run % _STRIDE == 0:
            level = _text_level(item)
            while index + _STRIDE < count:
                ahead = _text_level(get(holder, index + _STRIDE))
                if level is None or ahead is None or abs(ahead - level) > _NEXT_LINES:
                    break
                index, level = index + _STRIDE, ahead
        index += 1


def _text_level(item: Any) -> float | None:
    """How far up the page a text object is."""
    if raw.FPDFPageObj_GetType(item) != raw.FPDF_PAGEOBJ_TEXT:
        return None
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(item, matrix)
    return float(matrix.f)


def _slants(path: Any, count: int) -> bool:
    x, y = ctypes.c_float(), ctypes.c_float()
    points = []
    for index in range(min(count, _POINTS_SAMPLED)):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        is_drawn = raw.FPDFPathSegment_GetType(segment) != raw.FPDF_SEGMENT_MOVETO
        points.append((x.value, y.value, is_drawn))
    slant = sum(min(abs(b[0] - a[0]), abs(b[1] - a[1])) for a, b in pairwise(points) if b[2])
    if not slant:
        return False
    xs, ys, _ = zip(*points, strict=True)
    return bool(slant > _MIN_SLANT * min(max(xs) - min(xs), max(ys) - min(ys)))


def _bars(rectangles: list[Rect]) -> Iterator[Rect]:
    """Rectangles of one thickness that rise from one line, and differ in length as cells don't."""
    upright, level = defaultdict(list), defaultdict(list)
    distinct = set(rectangles)
    ys = Counter(round(y) for box in distinct for y in (box.bottom, box.top))
    xs = Counter(round(x) for box in distinct for x in (box.left, box.right))
    for box in distinct:
        # A cell ends where others do. At a bar's end there is at most the bar stacked on it.
        if ys[round(box.top)] <= 2:
            upright[round(box.bottom), round(box.width)].append((box.left, round(box.height), box))
        if xs[round(box.right)] <= 2:
            level[round(box.left), round(box.height)].append((box.bottom, round(box.width), box))
    for row in (*upright.values(), *level.values()):
        if len(row) >= _FEWEST_PARTS:
            places, lengths, boxes = zip(*row, strict=True)
            is_varied = len({length // 3 for length in lengths}) >= max(_FEWEST_PARTS, len(row) / 2)
            if is_varied and len(set(places)) == len(row):
                yield from boxes


def _groups(boxes: list[Rect], gap: float) -> Iterator[list[Rect]]:
    """Boxes that lie in one band across the page, from the top down."""
    group: list[Rect] = []
    lowest = 0.0
    for box in sorted(boxes, key=lambda each: -each.top):
        if group and box.top < lowest - gap:
            yield group
            group = []
        lowest = min(lowest, box.bottom) if group else box.bottom
        group.append(box)
    if group:
        yield group


def _around(boxes: list[Rect]) -> Rect:
    lefts, bottoms, rights, tops = zip(*boxes, strict=True)
    return Rect(min(lefts), min(bottoms), max(rights), max(tops))
