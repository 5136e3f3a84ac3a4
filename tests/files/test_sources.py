import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from schemas.errors import UserError
from stream.files.reading import load_missions, load_satcat, read_sets
from tests.readers.samples import BASE_OMM, as_csv, as_parquet, tle

PARQUET = as_parquet([BASE_OMM | {"NORAD_CAT_ID": 4}])


def zipped(members, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def tarred(members, form=tarfile.PAX_FORMAT):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w", format=form) as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return file.getvalue()


def read(*paths):
    rejections = []
    batches = read_sets(paths, lambda source, rejection: rejections.append((source, rejection)))
    return [number for _, sets in batches for number in sets["norad_id"].tolist()], rejections


@pytest.fixture
def saved(tmp_path):
    def save(data, name="input"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return save


def test_folders_and_nested_archives_are_read_by_content_and_each_file_once(saved, tmp_path):
    first = saved(tle("00001"), "a.json")
    saved(gzip.compress(tle("00002")), "b/c.tle")
    inner = zipped({"d.gz": gzip.compress(tle("00003")), "e": PARQUET})
    saved(zipped({"inner.zip": inner, "folder/": b"", "__MACOSX/._inner.zip": b"junk"}), "c.ZIP")
    saved(b"junk", ".DS_Store")
    assert read(first, tmp_path) == ([1, 2, 3, 4], [])


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize("form", [tarfile.PAX_FORMAT, tarfile.GNU_FORMAT])
def test_tar_xz_and_bzip2(saved, pack, form):
    members = {"./a.tle": tle("00001"), "._a.tle": b"junk", "../b.gz": gzip.compress(tle("00002")), "c": PARQUET}
    assert read(saved(pack(tarred(members, form))), saved(pack(tle("00007")), "plain")) == ([1, 2, 4, 7], [])


@pytest.mark.parametrize("damage", [lambda tar: tar[:1600], lambda tar: tar.replace(b"second", b"damage")])
def test_a_damaged_tar_gives_the_members_before_the_damage_and_says_so(saved, damage):
    numbers, rejections = read(saved(damage(tarred({"first": tle("00001"), "second": tle("00002")}))))
    assert numbers == [1] and {rejection.cause for _, rejection in rejections} == {"unreadable"}


@pytest.mark.parametrize("column", ["NORAD_CAT_ID", "norad_id"])
def test_parquet_partitioned_by_catalog_number(saved, tmp_path, column):
    fields = {key: value for key, value in BASE_OMM.items() if key != "NORAD_CAT_ID"}
    table = pa.Table.from_pylist([fields | {column: number, "year": 2026} for number in (5, 6, 6)])
    pq.write_to_dataset(table, tmp_path / "table", [column, "year"])
    saved(b"", "table/_SUCCESS")
    assert read(tmp_path / "table") == ([5, 6, 6], [])
    members = {str(path.relative_to(tmp_path / "table")): path.read_bytes() for path in tmp_path.rglob("*.parquet")}
    assert sorted(read(saved(zipped(members)))[0]) == [5, 6, 6]


def test_a_linked_folder_is_read_once(saved, tmp_path):
    saved(tle("00001"), "elsewhere/a.tle")
    (tmp_path / "given").mkdir()
    (tmp_path / "given/link").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/loop").symlink_to(tmp_path / "given")
    assert read(tmp_path / "given") == ([1], [])


def test_a_rejection_names_the_member_and_its_line(saved):
    path = saved(zipped({"a.tle": tle("00001") + tle("I0001"), "b.tle": tle("00002")}))
    numbers, [(source, rejection)] = read(path)
    assert (numbers, source, rejection.place) == ([1, 2], f"{path}:a.tle", "line 3")


def test_a_cut_gzip_gives_the_whole_sets_before_the_cut(saved):
    data = gzip.compress(as_csv([BASE_OMM | {"NORAD_CAT_ID": number} for number in range(1, 2001)]))
    numbers, [(_, rejection)] = read(saved(data[: len(data) // 2]))
    assert len(numbers) > 500 and numbers == list(range(1, len(numbers) + 1)) and "cut off" in rejection.reason


@pytest.mark.parametrize(
    ("data", "cause", "reason"),
    [
        (gzip.compress(as_csv([BASE_OMM]), 0).replace(b"15.2", b"15.3"), "unreadable", "CRC"),
        (zipped({"a": tle()})[:-30], "unreadable", "zip"),
        (zipped({"a": tle()}, zipfile.ZIP_BZIP2), "unreadable", "unpack it first"),
        (zipped({"[Content_Types].xml": b""}), "unknown_format", "save it as CSV"),
        (gzip.compress(gzip.compress(gzip.compress(gzip.compress(tle())))), "too_large", "nested"),
        (gzip.compress(b"{}" * 2**20) * 512, "too_large", "500 times"),
        (bz2.compress(b"{}" * 2**20) * 512, "too_large", "500 times"),
        (lzma.compress(b"{}" * 2**20) * 512, "too_large", "500 times"),
        (zipped(dict.fromkeys("abcdefgh", gzip.compress(b" " * 2**20) * 128)), "too_large", "500 times"),
    ],
    ids=["checksum", "cut zip", "bzip2", "spreadsheet", "nesting", "bomb", "bzip2 bomb", "xz bomb", "nested bomb"],
)
def test_a_bad_archive_is_one_rejection_and_the_next_file_loads(saved, data, cause, reason):
    numbers, [(_, rejection)] = read(saved(data), saved(tle("00007"), "next"))
    assert (numbers, rejection.cause) == ([7], cause) and reason in rejection.reason


def test_a_missing_path_is_an_error_before_anything_is_read(saved, tmp_path):
    with pytest.raises(UserError, match="typo: no such file"):
        next(read_sets([saved(tle()), tmp_path / "typo"], print))


def test_an_empty_path_is_not_the_current_folder(saved, tmp_path, monkeypatch):
    saved(tle())
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match="empty string"):
        read("")


def test_satcat_and_missions_may_be_packed_and_must_have_a_row(saved):
    assert load_satcat(saved(gzip.compress(b"NORAD_CAT_ID,OWNER\n5,FR\n")))["owner"].tolist() == [b"FR"]
    with pytest.raises(UserError, match="not a missions file"):
        load_missions(saved(tle()))
