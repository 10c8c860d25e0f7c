"""A FUSE filesystem that treats names as APFS does: it keeps their spelling, ignores letter case and
normal form when it looks one up, and refuses one that is not UTF-8.

usage: folding_fs.py BACKING_FOLDER MOUNT_POINT
"""

import errno
import os
import sys
import unicodedata

from fuse import FUSE, FuseOSError, Operations

STAT_FIELDS = ("st_mode", "st_ino", "st_nlink", "st_uid", "st_gid", "st_size")


def fold(name):
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", name).casefold())


class Folding(Operations):
    use_ns = True

    def __init__(self, backing):
        self.backing = backing
        self.spellings = {}

    def real(self, path):
        """The backing path, with each name as it was first spelled."""
        real = self.backing
        for name in filter(None, path.split("/")):
            try:
                name = name.encode("latin-1").decode()
            except UnicodeDecodeError:
                raise FuseOSError(errno.EILSEQ) from None
            known = self.spellings.get((real, fold(name)), name)
            if not os.path.lexists(os.path.join(real, known)):
                known = name
            self.spellings[real, fold(name)] = known
            real = os.path.join(real, known)
        return real

    def getattr(self, path, fh=None):
        stat = os.lstat(self.real(path)) if fh is None else os.fstat(fh)
        times = {f"st_{kind}time": getattr(stat, f"st_{kind}time_ns") for kind in "amc"}
        return {field: getattr(stat, field) for field in STAT_FIELDS} | times

    def readdir(self, path, fh):
        return [
            ".",
            "..",
            *(name.encode().decode("latin-1") for name in os.listdir(self.real(path))),
        ]

    def readlink(self, path):
        return os.readlink(os.fsencode(self.real(path))).decode("latin-1")

    def symlink(self, path, target):
        os.symlink(target.encode("latin-1"), self.real(path))

    def link(self, path, existing):
        os.link(self.real(existing), self.real(path))

    def rename(self, old, new):
        os.rename(self.real(old), self.real(new))

    def mknod(self, path, mode, device):
        os.mknod(self.real(path), mode, device)

    def mkdir(self, path, mode):
        os.mkdir(self.real(path), mode)

    def rmdir(self, path):
        os.rmdir(self.real(path))

    def unlink(self, path):
        os.unlink(self.real(path))

    def chmod(self, path, mode):
        os.chmod(self.real(path), mode)

    def chown(self, path, owner, group):
        os.lchown(self.real(path), owner, group)

    def truncate(self, path, length, fh=None):
        os.truncate(self.real(path), length)

    def open(self, path, flags):
        return os.open(self.real(path), flags)

    def create(self, path, mode, fi=None):
        return os.open(self.real(path), os.O_RDWR | os.O_CREAT, mode)

    def read(self, path, length, offset, fh):
        return os.pread(fh, length, offset)

    def write(self, path, data, offset, fh):
        return os.pwrite(fh, data, offset)

    def release(self, path, fh):
        os.close(fh)


if __name__ == "__main__":
    # Latin-1 passes every byte through. The kernel must not cache one spelling's absence.
    options = {"encoding": "latin-1", "entry_timeout": 0, "attr_timeout": 0, "use_ino": True}
    FUSE(Folding(sys.argv[1]), sys.argv[2], foreground=True, nothreads=True, **options)
