//! The file system that SQLite sees: the databases that were handed to it, read-only, and nothing else.
//!
//! The crates that wrap this interface need bindgen or are unkept, and little of it is needed here.
//! Every `unsafe` below rests on <https://www.sqlite.org/c3ref/vfs.html>: SQLite passes valid pointers,
//! and buffers of the length that it states.

use filecell_sdk::Error;
use filecell_text::Bytes;
use rusqlite::ffi::{self, sqlite3_file, sqlite3_io_methods, sqlite3_vfs};
use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::rc::Rc;
use std::time::{SystemTime, UNIX_EPOCH};
use std::{ptr, slice};

pub const NAME: &CStr = c"filecell";
/// The start of 1970 as a Julian day, in milliseconds.
const EPOCH_MILLIS: i64 = 210_866_760_000_000;

thread_local! {
    /// A file's name is its place here.
    static FILES: RefCell<Vec<Rc<dyn Bytes>>> = const { RefCell::new(Vec::new()) };
    static FAILURE: RefCell<Option<Error>> = const { RefCell::new(None) };
}

/// Gives the name under which SQLite opens it.
pub fn add(file: Rc<dyn Bytes>) -> String {
    FILES.with_borrow_mut(|files| {
        files.push(file);
        (files.len() - 1).to_string()
    })
}

/// The cause of SQLite's last I/O error.
pub fn take_failure() -> Option<Error> {
    FAILURE.take()
}

#[repr(C)]
struct Handle {
    base: sqlite3_file,
    place: usize,
}

/// # Safety
/// `open` has filled in `file`.
unsafe fn content(file: *mut sqlite3_file) -> Rc<dyn Bytes> {
    // SAFETY: a handle starts with its `sqlite3_file`.
    let place = unsafe { (*file.cast::<Handle>()).place };
    FILES.with_borrow(|files| files[place].clone())
}

unsafe extern "C" fn open(
    _: *mut sqlite3_vfs,
    name: *const c_char,
    file: *mut sqlite3_file,
    _: c_int,
    flags: *mut c_int,
) -> c_int {
    // SAFETY: `name` is null or a C string, `file` has `szOsFile` bytes, and `flags` may be null.
    unsafe {
        let place = (!name.is_null())
            .then(|| CStr::from_ptr(name).to_str().ok()?.parse().ok())
            .flatten();
        let Some(place) = place.filter(|place| *place < FILES.with_borrow(Vec::len)) else {
            (*file).pMethods = ptr::null();
            return ffi::SQLITE_CANTOPEN;
        };
        file.cast::<Handle>().write(Handle {
            base: sqlite3_file { pMethods: &METHODS },
            place,
        });
        flags
            .as_mut()
            .into_iter()
            .for_each(|flags| *flags = ffi::SQLITE_OPEN_READONLY);
    }
    ffi::SQLITE_OK
}

unsafe extern "C" fn read(
    file: *mut sqlite3_file,
    buffer: *mut c_void,
    length: c_int,
    offset: i64,
) -> c_int {
    // SAFETY: `buffer` has `length` bytes, and they are set before they are looked at.
    let (content, buffer) = unsafe {
        buffer.write_bytes(0, length as usize);
        (
            content(file),
            slice::from_raw_parts_mut(buffer.cast::<u8>(), length as usize),
        )
    };
    match content.read_at(offset as u64, buffer.len()) {
        Ok(bytes) => {
            buffer[..bytes.len()].copy_from_slice(&bytes);
            if bytes.len() < buffer.len() {
                ffi::SQLITE_IOERR_SHORT_READ
            } else {
                ffi::SQLITE_OK
            }
        }
        Err(error) => {
            FAILURE.set(Some(error));
            ffi::SQLITE_IOERR_READ
        }
    }
}

unsafe extern "C" fn size(file: *mut sqlite3_file, size: *mut i64) -> c_int {
    // SAFETY: as the module says.
    unsafe { *size = content(file).size() as i64 };
    ffi::SQLITE_OK
}

unsafe extern "C" fn full_name(
    _: *mut sqlite3_vfs,
    name: *const c_char,
    room: c_int,
    out: *mut c_char,
) -> c_int {
    // SAFETY: `name` is a C string, and `out` has `room` bytes.
    unsafe {
        let length = CStr::from_ptr(name).count_bytes() + 1;
        if length > room as usize {
            return ffi::SQLITE_CANTOPEN;
        }
        out.copy_from(name, length);
    }
    ffi::SQLITE_OK
}

unsafe extern "C" fn exists(
    _: *mut sqlite3_vfs,
    _: *const c_char,
    _: c_int,
    found: *mut c_int,
) -> c_int {
    // SAFETY: as the module says.
    unsafe { *found = 0 };
    ffi::SQLITE_OK
}

unsafe extern "C" fn random(_: *mut sqlite3_vfs, length: c_int, out: *mut c_char) -> c_int {
    for place in 0..length as usize {
        // SAFETY: `out` has `length` bytes.
        unsafe { out.add(place).cast::<u8>().write(fastrand::u8(..)) };
    }
    length
}

unsafe extern "C" fn now(_: *mut sqlite3_vfs, out: *mut i64) -> c_int {
    let since_epoch = SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default();
    // SAFETY: as the module says.
    unsafe { *out = EPOCH_MILLIS + since_epoch.as_millis() as i64 };
    ffi::SQLITE_OK
}

extern "C" fn close(_: *mut sqlite3_file) -> c_int {
    ffi::SQLITE_OK
}

extern "C" fn lock(_: *mut sqlite3_file, _: c_int) -> c_int {
    ffi::SQLITE_OK
}

extern "C" fn control(_: *mut sqlite3_file, _: c_int, _: *mut c_void) -> c_int {
    ffi::SQLITE_NOTFOUND
}

extern "C" fn characteristics(_: *mut sqlite3_file) -> c_int {
    ffi::SQLITE_IOCAP_IMMUTABLE
}

extern "C" fn write(_: *mut sqlite3_file, _: *const c_void, _: c_int, _: i64) -> c_int {
    ffi::SQLITE_READONLY
}

/// SQLite asks nothing else of an immutable file.
static METHODS: sqlite3_io_methods = sqlite3_io_methods {
    iVersion: 1,
    xClose: Some(close),
    xRead: Some(read),
    xWrite: Some(write),
    xFileSize: Some(size),
    xLock: Some(lock),
    xUnlock: Some(lock),
    xFileControl: Some(control),
    xDeviceCharacteristics: Some(characteristics),
    // SAFETY: the rest are optional function pointers, for which zero is `None`.
    ..unsafe { std::mem::zeroed() }
};

/// SQLite calls this as it starts, since it is built with no operating system of its own.
#[cfg_attr(target_family = "wasm", unsafe(no_mangle))]
pub extern "C" fn sqlite3_os_init() -> c_int {
    let vfs = sqlite3_vfs {
        iVersion: 2,
        szOsFile: size_of::<Handle>() as c_int,
        mxPathname: 64,
        zName: NAME.as_ptr(),
        xOpen: Some(open),
        xAccess: Some(exists),
        xFullPathname: Some(full_name),
        xRandomness: Some(random),
        xCurrentTimeInt64: Some(now),
        // SAFETY: the rest are pointers that may be null.
        ..unsafe { std::mem::zeroed() }
    };
    // SAFETY: it is never freed.
    unsafe { ffi::sqlite3_vfs_register(Box::leak(vfs.into()), 1) }
}
