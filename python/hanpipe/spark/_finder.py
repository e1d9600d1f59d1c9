"""From paths and URIs to files, on any file system of pyarrow."""

import os
import re
from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

from pyarrow.fs import FileInfo, FileSelector, FileSystem, FileType, LocalFileSystem

from .._native import match_names

# A question mark is a wildcard, unless an option of the file system follows.
URI = re.compile(r"(?P<scheme>[a-z][a-z0-9+]+):(?=/)(//(?P<authority>[^/?]*))?(?P<path>.*?)(?P<query>\?\w+=.*)?", re.S)
HADOOP_SCHEMES = {"s3a": "s3", "s3n": "s3"}
WILDCARD = re.compile(r"[*?\[{]")


class File(NamedTuple):
    filesystem: FileSystem
    path: str
    name: str
    """As in rows and reports. It has none of the credentials or options of a URI."""
    size: int
    is_found: bool
    """Whether it was met in a folder or by a glob, rather than named."""


def find(given: str, filesystem: FileSystem | None) -> list[File]:
    """The files of a file, a folder or a glob, in name order."""
    path = given
    prefix = ""
    if filesystem is None:
        filesystem, path, prefix = resolve(given)
    named = filesystem.get_file_info(path)
    if named.type == FileType.File:
        return [File(filesystem, path, prefix + path, named.size, is_found=False)]
    if named.type == FileType.Directory:
        found = list(files_in(filesystem, named))
    else:
        found = [file for match in expand(filesystem, path) for file in files_in(filesystem, match)]
        if not found:
            raise FileNotFoundError(f"cannot read {prefix}{path}: no file or folder matches")
    sizes = {file.path: file.size for file in found}
    return [File(filesystem, path, prefix + path, size, is_found=True) for path, size in sorted(sizes.items())]


def resolve(given: str) -> tuple[FileSystem, str, str]:
    """The file system, the path in it, and what goes before such a path in a name."""
    uri = URI.fullmatch(given)
    if not uri or uri["scheme"] == "file":
        return LocalFileSystem(), os.path.abspath(uri["path"] if uri else given).replace(os.sep, "/"), ""
    scheme = uri["scheme"]
    authority = uri["authority"] or ""
    # Spark takes a path as it is written, while pyarrow would look for escapes and refuse spaces. So it gets the root.
    root = f"{HADOOP_SCHEMES.get(scheme, scheme)}://{authority}/{uri['query'] or ''}"
    filesystem, bucket = FileSystem.from_uri(root)
    bucket = bucket.strip("/")
    host = "" if bucket else authority.rpartition("@")[2]
    return filesystem, bucket + uri["path"].rstrip("/"), f"{scheme}://{host}"


def is_hidden(name: str) -> bool:
    """Spark's own rule, for `_SUCCESS`, checksums, and outputs that are being written."""
    return name.startswith(("_", ".")) and not (name.startswith("_") and "=" in name)


def below(filesystem: FileSystem, folder: str, recursive: bool) -> list[FileInfo]:
    entries = filesystem.get_file_info(FileSelector(folder, allow_not_found=True, recursive=recursive))
    try:
        return [entry for entry in entries if not any(map(is_hidden, entry.path.removeprefix(folder).split("/")))]
    except UnicodeDecodeError as error:
        advice = "`hanpipe run to-utf8 FOLDER -o COPY/` converts names too"
        raise ValueError(f"pyarrow takes only names in UTF-8, and not {error.object!r}; {advice}") from None


def files_in(filesystem: FileSystem, entry: FileInfo) -> Iterator[FileInfo]:
    entries = below(filesystem, entry.path, recursive=True) if entry.type == FileType.Directory else [entry]
    return (entry for entry in entries if entry.type == FileType.File)


def expand(filesystem: FileSystem, pattern: str) -> list[FileInfo]:
    """Goes down one name at a time, so that it lists no folder that cannot match."""
    wildcard = WILDCARD.search(pattern)
    if not wildcard:
        return []
    start = pattern.rfind("/", 0, wildcard.start()) + 1
    matches = [FileInfo(pattern[:start].rstrip("/") or pattern[:start], FileType.Directory)]
    for part in filter(None, pattern[start:].split("/")):
        folders = [match for match in matches if match.type == FileType.Directory]
        entries = [entry for folder in folders for entry in below(filesystem, folder.path, recursive=part == "**")]
        if part == "**":
            matches = folders + entries
        else:
            matches = list(compress(entries, match_names(part, [entry.base_name for entry in entries])))
    return matches
