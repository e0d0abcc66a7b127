//! Where an output's name leads.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};

use super::folder_of;

/// As Linux.
const MAX_LINKS: usize = 40;

pub(super) enum Destination {
    /// A regular file, which need not exist yet, by its canonical path.
    File(PathBuf),
    /// One of this process's descriptors. Opening it anew would start at another position, or empty its file.
    Descriptor(i32),
    /// A device, a pipe, or another process's descriptor.
    Stream(PathBuf),
}

impl Destination {
    pub fn of(path: &Path) -> io::Result<Self> {
        if path == "-" {
            return Ok(Destination::Descriptor(1));
        }
        let own_descriptors = fs::canonicalize("/dev/fd").ok();
        let mut path = path.to_owned();
        for _ in 0..MAX_LINKS {
            if path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/") {
                return Err(io::Error::other("it is a folder"));
            }
            let folder = fs::canonicalize(folder_of(&path))?;
            let name = path.file_name().ok_or_else(|| io::Error::other("it is not a file's name"))?.to_owned();
            path = folder.join(&name);
            if own_descriptors.as_ref() == Some(&folder) {
                fs::metadata(&path)?;
                return name.to_string_lossy().parse().map(Destination::Descriptor).map_err(io::Error::other);
            }
            if folder.starts_with("/proc") {
                return Ok(Destination::Stream(path));
            }
            match fs::read_link(&path) {
                Ok(target) => path = folder.join(target),
                Err(_) => return Destination::of_resolved(path),
            }
        }
        Err(io::Error::other("its links lead in a circle"))
    }

    fn of_resolved(path: PathBuf) -> io::Result<Self> {
        let Ok(metadata) = fs::metadata(&path) else { return Ok(Destination::File(path)) };
        if !metadata.is_file() {
            return Ok(Destination::Stream(path));
        }
        // Replacing the file that a standard stream goes to would lose what it holds, and all that is still to come.
        for (descriptor, stream) in [(1, "/dev/fd/1"), (2, "/dev/fd/2")] {
            if fs::canonicalize(stream).is_ok_and(|file| file == path) {
                return Ok(Destination::Descriptor(descriptor));
            }
        }
        if metadata.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        Ok(Destination::File(path))
    }
}

pub(super) fn open_stream(path: &Path) -> io::Result<File> {
    OpenOptions::new().append(true).open(path)
}

#[cfg(unix)]
#[allow(unsafe_code, reason = "the standard library has no safe way to name an inherited descriptor")]
pub(super) fn duplicate(descriptor: i32) -> io::Result<File> {
    // SAFETY: `Destination::of` saw that it is open, and it is borrowed only to be duplicated.
    let borrowed = unsafe { std::os::fd::BorrowedFd::borrow_raw(descriptor) };
    borrowed.try_clone_to_owned().map(File::from)
}

/// Only `-` leads here.
#[cfg(windows)]
pub(super) fn duplicate(_: i32) -> io::Result<File> {
    std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned().map(File::from)
}
