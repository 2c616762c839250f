"""GeoTIFF and ESRI ASCII rasters, opened so that they cannot refer to any other file."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
from pyproj import CRS

from hmrf_core.arrays import Floats, Ints
from hmrf_core.errors import InputError
from hmrf_core.files.readers.markup import xml_root
from hmrf_core.files.uploads import File, Staged, check_size
from hmrf_core.sites.ground import as_crs
from hmrf_core.sites.lattice import Affine

DRIVERS = {".tif": "GTiff", ".tiff": "GTiff", ".asc": "AAIGrid"}
_TILE = 1024


class RasterFiles(NamedTuple):
    main: File
    others: Sequence[File]


@dataclass(frozen=True, eq=False)
class Raster:
    name: str
    dataset: Any
    crs: CRS | None
    class_names: dict[int, str]
    """What the values of the first band stand for, where the sidecar says."""
    sidecar_nodata: float

    @property
    def affine(self) -> Affine:
        return self.dataset.transform[:6]

    @property
    def shape(self) -> tuple[int, int]:
        return self.dataset.shape

    @property
    def categorical(self) -> bool:
        return bool(self.class_names) or self.dataset.colorinterp[0].name == "palette"

    def window(self, rows: tuple[int, int], cols: tuple[int, int], band: int = 1) -> Floats:
        """The values in a range of rows and columns, with NaN for gaps."""
        values = self.dataset.read(band, window=(rows, cols), masked=True).astype(float)
        values = values.filled(np.nan)
        # Programs write the lowest float for a gap, and often forget to declare it.
        values[(values == self.sidecar_nodata) | (np.abs(values) > 3e38)] = np.nan
        return values * self.dataset.scales[band - 1] + self.dataset.offsets[band - 1]

    def values(self, rows: Ints, cols: Ints, band: int = 1) -> Floats:
        """The values of some pixels, which may lie outside. Only their tiles are read."""
        height, width = self.shape
        values = np.full(len(rows), np.nan)
        inside = np.flatnonzero((rows >= 0) & (rows < height) & (cols >= 0) & (cols < width))
        tiles = rows[inside] // _TILE * width + cols[inside] // _TILE
        order = np.argsort(tiles, kind="stable")
        for tile in np.split(inside[order], np.flatnonzero(np.diff(tiles[order])) + 1):
            if tile.size:
                r, c = rows[tile], cols[tile]
                window = self.window((r.min(), r.max() + 1), (c.min(), c.max() + 1), band)
                values[tile] = window[r - r.min(), c - c.min()]
        return values


@contextmanager
def open_raster(files: RasterFiles) -> Iterator[Raster]:
    """The driver is forced, and the sidecar, which may name other files, is kept from GDAL."""
    import rasterio
    from rasterio.errors import CRSError, RasterioError

    file, others = files
    sidecar = file.sidecar(others, f"{file.suffix}.aux.xml")
    extras = Element("none") if sidecar is None else xml_root(sidecar)
    name = f"raster{file.suffix}"
    parts = {f"raster{ending}": file.sidecar(others, ending) for ending in (".tfw", ".prj")}
    copy = Staged({name: file, **parts})
    try:
        with (
            rasterio.Env(GDAL_PAM_ENABLED="NO"),
            warnings.catch_warnings(action="ignore"),
            rasterio.open(copy.folder / name, driver=DRIVERS[file.suffix]) as dataset,
        ):
            _check(file, dataset)
            crs = dataset.crs.to_wkt() if dataset.crs else extras.findtext("SRS")
            yield Raster(file.name, dataset, as_crs(crs), *_band_extras(file, extras))
    except (RasterioError, CRSError, UnicodeDecodeError):
        raise file.damaged("it is damaged, or in another format") from None


def _check(file: File, dataset: Any) -> None:
    if dataset.tags(ns="OVERVIEWS"):
        raise InputError(
            f"{file.name} refers to another file for its overviews. Export it again without them."
        )
    if dataset.transform.is_identity or not abs(dataset.transform.determinant) > 0:
        raise InputError(
            f"{file.name} is a picture with no position on a map. Export it as a GeoTIFF, or "
            "give its .tfw file with it."
        )
    height, width = dataset.block_shapes[0]
    block = height * width * dataset.count * np.dtype(dataset.dtypes[0]).itemsize
    check_size(f"One block of {file.name}", block)


def _band_extras(file: File, extras: Element) -> tuple[dict[int, str], float]:
    """Class names, from a list of categories or an attribute table, and the value for gaps."""
    band = "PAMRasterBand[@band='1']"
    categories = extras.iterfind(f"{band}/CategoryNames/Category")
    names = {value: category.text for value, category in enumerate(categories) if category.text}
    fields = extras.findall(f"{band}/GDALRasterAttributeTable/FieldDefn")
    labels = [at for at, field in enumerate(fields) if field.findtext("Type") == "2"]
    keys = [at for at, f in enumerate(fields) if f.findtext("Name", "").lower() == "value"]
    try:
        for row in extras.iterfind(f"{band}/GDALRasterAttributeTable/Row") if labels else ():
            cells = [cell.text or "" for cell in row]
            names[int(float(cells[keys[0]] if keys else row.attrib["index"]))] = cells[labels[0]]
        return names, float(extras.findtext(f"{band}/NoDataValue", "nan"))
    except (ValueError, LookupError, OverflowError):
        raise file.damaged("its .aux.xml sidecar is malformed") from None
