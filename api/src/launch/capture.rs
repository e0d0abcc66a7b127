//! Writes a job down as a launch file that stands alone.

use std::fs;
use std::path::{Path, PathBuf};

use gcnsim_launch::BufferId;

use super::spec::Spec;
use super::{Job, JobRequest, Written};
use crate::error::Result;
use crate::files;

/// Room is left for endings within the 255 bytes of a file's name.
const MAX_STEM: usize = 160;

/// A name like `wanted` that no file of the folder has yet, with any ending.
pub fn free_stem(folder: &Path, wanted: &str) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() || "_-".contains(c) { c } else { '_' };
    let stem: String = wanted.trim_start_matches('-').chars().take(MAX_STEM).map(plain).collect();
    let names = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
    let taken: Vec<String> = names.filter_map(|name| Some(name.to_str()?.split('.').next()?.into())).collect();
    let mut candidates = [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}-{number}")));
    candidates.find(|name| !taken.contains(name)).unwrap_or(stem)
}

/// Writes `request` as `STEM.toml`, with a copy of each file that a buffer comes from. The job has not run.
pub fn with_files(job: &Job, mut request: JobRequest, folder: &Path, stem: &str) -> Result<PathBuf> {
    let mut count = 0;
    // A named buffer may have been made in memory, and only be called a file.
    let mut copy = |spec: &mut Written<Spec>, named: Option<BufferId>| -> Result<()> {
        let Some(path) = spec.value.path_mut().cloned() else { return Ok(()) };
        let name = format!("{stem}.{count}.{}", path.extension().unwrap_or("bin".as_ref()).to_string_lossy());
        count += 1;
        match named.filter(|_| !job.memory.files.contains(&path)) {
            Some(id) => files::write(&folder.join(&name), job.memory.buffers[id.0].bytes())?,
            None => {
                files::write_with(&folder.join(&name), |out| std::io::copy(&mut fs::File::open(&path)?, out).map(drop))?
            }
        }
        *spec = format!("{}file:{name}", spec.text.split("file:").next().unwrap_or_default()).parse()?;
        Ok(())
    };
    for (name, spec) in &mut request.buffers {
        copy(spec, job.memory.named(name).ok())?;
    }
    request.dispatches.iter_mut().flat_map(|dispatch| &mut dispatch.args).try_for_each(|spec| copy(spec, None))?;
    if let Some(code) = request.verify.against.as_mut().filter(|against| *against != "llc") {
        *code = std::path::absolute(&code).unwrap_or_default();
    }
    let launch = folder.join(format!("{stem}.toml"));
    files::write(&launch, request.to_toml()?.as_bytes())?;
    Ok(launch)
}
