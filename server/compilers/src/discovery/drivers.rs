//! What decides which OpenCL devices there are, read without loading a driver.

use crate::places::listed;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs};

/// A driver can fail for a while for reasons that leave no mark, so no state lasts longer.
const SECONDS: u64 = 60 * 60;

/// A text that changes with the drivers, the devices and their settings. `None` where the loader
/// does not list its drivers in files.
pub(super) fn opencl_state() -> Option<String> {
    cfg!(target_os = "linux").then_some(())?;
    let hour = SystemTime::UNIX_EPOCH.elapsed().ok()?.as_secs() / SECONDS;
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    let stamp = |path: &Path| fs::metadata(path).ok().map(|it| (it.len(), it.modified().ok()));
    let files: Vec<_> = driver_files().into_iter().map(|path| (stamp(&path), path)).collect();
    Some(format!("{:?}", (hour, boot, settings(), device_nodes(), files)))
}

/// The variables that the loaders and the drivers read.
fn settings() -> BTreeSet<String> {
    let pattern = regex!(
        r"(?x)^(?:LD|OCL|OPENCL|CL|POCL|CUDA|NV|NVIDIA|GPU|AMD|HIP|HSA|ROC[A-Z]*|IGC|ZE|ONEAPI|RUSTICL|MESA
            |CLVK|VK|OCLGRIND)_|^NEO|^Override"
    );
    let all = env::vars_os().map(|(name, value)| format!("{}={}", name.display(), value.display()));
    all.filter(|setting| pattern.is_match(setting)).collect()
}

fn device_nodes() -> BTreeSet<PathBuf> {
    let is_gpu =
        |path: &PathBuf| regex!("^/dev/(?:dri/|nvidia|kfd|dxg)").is_match(&path.to_string_lossy());
    ["/dev", "/dev/dri"].into_iter().flat_map(entries).filter(is_gpu).collect()
}

/// The lists of drivers, and each place where a library that they name may lie. The system's own
/// folders are covered by the linker's cache, which is written whenever a library is installed.
fn driver_files() -> BTreeSet<PathBuf> {
    let library_folders = listed("LD_LIBRARY_PATH");
    let mut places = [listed("OCL_ICD_VENDORS"), listed("OPENCL_VENDOR_PATH")].concat();
    places.push("/etc/OpenCL/vendors".into());
    // conda's loader has its own list.
    places.extend(library_folders.iter().map(|folder| folder.join("../etc/OpenCL/vendors")));
    let mut files: BTreeSet<_> = places.iter().flat_map(entries).chain(places.clone()).collect();
    let lists = files.iter().filter(|path| path.extension().is_some_and(|it| it == "icd"));
    let mut libraries: Vec<PathBuf> =
        lists.flat_map(fs::read_to_string).map(|name| name.trim().into()).collect();
    libraries.extend(env::split_paths(&env::var_os("OCL_ICD_FILENAMES").unwrap_or_default()));
    libraries.push("libOpenCL.so.1".into());
    for library in libraries {
        files.extend(library_folders.iter().map(|folder| folder.join(&library)));
        files.extend(library.is_absolute().then_some(library));
    }
    files.insert("/etc/ld.so.cache".into());
    files
}

fn entries(folder: impl AsRef<Path>) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
