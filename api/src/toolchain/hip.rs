//! What clang needs to read HIP: ROCm's headers where they are installed, and else our own.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::error::Result;
use crate::files::{self, cannot};

macro_rules! headers {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("hip/", $name)))),*] };
}

const HEADERS: [(&str, &str); 6] =
    headers!["hip_runtime.h", "hip_runtime_api.h", "hip_fp16.h", "gcnsim_types.h", "gcnsim_device.h", "gcnsim_math.h"];

fn installed_root() -> Option<PathBuf> {
    let mut roots = env::var_os("ROCM_PATH").map(PathBuf::from).into_iter().chain(["/opt/rocm".into()]);
    roots.find(|root| root.join("include/hip/hip_runtime.h").is_file())
}

/// Our headers go into `folder`, if they are needed.
pub(super) fn header_arguments(folder: &Path, may_use_rocm: bool) -> Result<Vec<OsString>> {
    if may_use_rocm && let Some(root) = installed_root() {
        let mut option = OsString::from("--rocm-path=");
        option.push(root);
        return Ok(vec![option]);
    }
    let own = folder.join("hip");
    fs::create_dir_all(&own).map_err(|error| cannot("write", &own, error))?;
    HEADERS.iter().try_for_each(|(name, text)| files::write(&own.join(name), text.as_bytes()))?;
    // As with hipcc, a file need not include it.
    Ok(["-nogpuinc".into(), "-isystem".into(), folder.into(), "-include".into(), own.join("hip_runtime.h").into()]
        .into())
}
