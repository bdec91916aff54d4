//! Replacing a file so that it is never half written.

use crate::output::terminal;
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

/// Writes beside the file and renames over it. A link stays a link, and the permissions are kept.
pub fn save(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let _uninterrupted = terminal::hold_interrupts();
    let real = match dunce::canonicalize(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return fs::write(path, bytes),
        real => real?,
    };
    let metadata = real.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.permissions().readonly() {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only"));
    }
    let folder = real.parent().unwrap_or(&real);
    let mut draft = tempfile::Builder::new().prefix(".gpulint-").tempfile_in(folder)?;
    draft.write_all(bytes)?;
    #[cfg(unix)]
    {
        // Only root may give a file away, and only root, in a container, has the need.
        use std::os::unix::fs::{MetadataExt, fchown};
        _ = fchown(draft.as_file(), Some(metadata.uid()), Some(metadata.gid()));
    }
    draft.as_file().set_permissions(metadata.permissions())?;
    draft.as_file().sync_all()?;
    draft.persist(&real)?;
    Ok(())
}
