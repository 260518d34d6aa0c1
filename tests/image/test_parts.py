"""The parts of an image that need no mount."""

import os
import shutil
from pathlib import Path

import pytest

from provision.core import SILENT, ProvisionError
from provision.host.target import own_platform
from provision.image.caches import cache_variables
from provision.image.file import ImageManifest, finish_image, open_image_file
from provision.image.relocation import mount_point_for, relocate
from provision.image.runners import entering
from provision.image.scratch import choose_place, scratch_folder


@pytest.fixture
def make_image(tmp_path, monkeypatch):
    """Only its first bytes are SquashFS."""
    monkeypatch.setenv("PROVISION_CACHE_DIR", str(tmp_path / "cache"))

    def make(platform=None, glibc="2.17"):
        (tmp_path / "program").write_text("a program")
        (path := tmp_path / "env.sqsh").write_bytes(b"hsqs".ljust(4096, b"x"))
        manifest = ImageManifest("/opt/provision-0a", platform or own_platform(), glibc)
        finish_image(path, manifest, tmp_path, ["program"])
        return path

    return make


def failure(call, *arguments):
    with pytest.raises(ProvisionError) as caught:
        call(*arguments)
    return caught.value


def verify(path):
    open_image_file(path).verify(SILENT)


def test_a_file_that_is_cut_or_changed_after_it_was_verified_is_refused(make_image):
    whole = (path := make_image()).read_bytes()
    verify(path)
    changes = [whole.replace(b"xx", b"xy", 1), whole.replace(b"a program", b"A program")]
    changes += [whole.replace(b"provision-0a", b"provision-0b"), whole[:2000], whole[:4096], whole[:-30]]
    for data in changes:
        (other := path.with_name("other")).write_bytes(data)
        other.replace(path)
        assert failure(verify, path).code == "file-damaged"


def test_no_damaged_byte_of_the_archive_gives_a_traceback(make_image):
    whole = (path := make_image()).read_bytes()
    codes = set()
    for place in range(4096, len(whole)):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :])
        try:
            open_image_file(path).verify(SILENT, again=True)
        except ProvisionError as error:
            codes.add(error.code)
    assert codes == {"file-damaged"}


def test_other_files_are_named_for_what_they_are(tmp_path):
    (tmp_path / "empty").touch()
    codes = [failure(open_image_file, tmp_path / name).code for name in ("empty", "absent", "")]
    assert codes == ["file-invalid", "file-unreadable", "file-unreadable"]


def test_an_image_for_another_machine_is_refused(make_image):
    assert failure(entering, open_image_file(make_image(platform="linux-other"))).code == "wrong-platform"
    assert failure(entering, open_image_file(make_image(glibc="2.99"))).code == "stack-not-runnable"


def test_where_nothing_can_mount_it_each_way_gives_its_reason(make_image, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    image = open_image_file(make_image())
    error = failure(entering, image)
    assert (error.code, error.evidence[1]) == ("image-not-mountable", "apptainer: it is not on PATH")
    assert error.evidence[0].startswith("squashfuse: ")
    assert "provision create --from provision-pack.tar" in error.fix
    monkeypatch.setenv("PROVISION_IMAGE_RUNNER", "docker")
    assert failure(entering, image).code == "invalid-setting"


def test_the_users_own_cache_folder_wins(make_image, tmp_path):
    variables = cache_variables(open_image_file(make_image()), {"TRITON_CACHE_DIR": "/mine"})
    assert "TRITON_CACHE_DIR" not in variables
    assert Path(variables["TORCH_EXTENSIONS_DIR"]).is_relative_to(tmp_path / "cache")


def test_relocation_keeps_sizes_modes_and_times_and_leaves_the_cache_alone(tmp_path):
    (stage := tmp_path / "env").mkdir()
    (cached := tmp_path / "cached").write_bytes(content := b"\0%s/lib\0" % bytes(stage))
    cached.chmod(0o555)
    os.utime(cached, (5, 5))
    os.link(cached, stage / "program")
    (stage / "link").symlink_to(stage / "program")
    (stage / "empty").touch()
    relocate(stage, prefix := mount_point_for(stage))
    status = (stage / "program").stat()
    assert (stage / "program").read_bytes() == b"\0%s/lib\0" % bytes(prefix)
    assert (status.st_size, status.st_mode & 0o777, status.st_mtime) == (len(content), 0o555, 5)
    assert ((stage / "link").readlink(), cached.read_bytes()) == (prefix / "program", content)


def test_a_local_disk_comes_before_a_network_one_and_a_space_rules_a_place_out(tmp_path_factory):
    top = tmp_path_factory.mktemp("places")
    spaced, shared, local = places = [top / name for name in ("a b", "shared", "local")]
    for place in places:
        place.mkdir()
    mounts = f"/dev/sda / ext4 rw 0 0\nserver:/x {shared} lustre rw 0 0"
    assert choose_place([top / "absent", *places], 1, mounts) == local
    assert choose_place([shared], 10**18, mounts) == shared
    assert failure(choose_place, [spaced], 1, mounts).code == "not-writable"


def test_only_the_folders_of_killed_runs_are_swept_up(tmp_path_factory, monkeypatch):
    top = tmp_path_factory.mktemp("scratch")
    monkeypatch.setattr("provision.image.scratch.choose_place", lambda *_: top)
    with scratch_folder(top / "x", 1) as running:
        killed = Path(shutil.copytree(running, top / "provision-image-killed"))
        with scratch_folder(top / "x", 1):
            assert (running.exists(), killed.exists()) == (True, False)
    assert not list(top.iterdir())
