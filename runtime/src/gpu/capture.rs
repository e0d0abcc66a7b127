//! Writes a launch down before it runs, as a launch file with its program and buffers.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use gcnsim_api::error::Result;
use gcnsim_api::files;
use gcnsim_api::launch::{DispatchRequest, Job, JobRequest, LoadedImage, capture};
use gcnsim_launch::{Argument, BufferId};

use super::{Launch, Module};
use crate::{Entry, Mode, Settings};

pub(super) fn as_asked(
    job: &mut Job,
    module: &Module,
    launch: &Launch,
    number: u64,
    reached: &mut Vec<BufferId>,
) -> Result<()> {
    let settings = Settings::get();
    let is_named = !settings.kernels.is_empty() || !settings.launches.is_empty();
    let stops = settings.mode == Mode::Debug && (is_named || number == 0);
    let mut write = |folder: &Path| {
        reached.sort_by_key(|id| id.0);
        reached.dedup();
        write(
            job,
            module,
            launch,
            &format!(
                "{number}-{}",
                gcnsim_object::demangle(&launch.dispatch.kernel).split('(').next().unwrap_or_default()
            ),
            reached,
            folder,
        )
    };
    if let Some(folder) = &settings.capture {
        write(folder)?;
    }
    if let Some(folder) = Settings::folder().filter(|_| stops) {
        let own = tempfile::tempdir_in(&folder).map_err(|error| files::cannot("write in", &folder, error))?;
        let path = write(own.path())?;
        Entry::Stopped(path.clone()).record();
        while path.exists() {
            std::thread::sleep(Duration::from_millis(20));
        }
    }
    Ok(())
}

fn write(
    job: &mut Job,
    module: &Module,
    launch: &Launch,
    stem: &str,
    reached: &[BufferId],
    folder: &Path,
) -> Result<PathBuf> {
    let stem = capture::free_stem(folder, stem);
    let save = |ending: &str, bytes: &[u8]| {
        files::write(&folder.join(format!("{stem}.{ending}")), bytes).map(|()| format!("{stem}.{ending}"))
    };
    let mut request = JobRequest::for_program(Path::new(""));
    request.mcpu = Some(job.program.processor().name.into());
    request.lds_strategy.clone_from(&Settings::get().lds_strategy);
    request.max_steps = Settings::get().max_steps;
    job.device()?;
    // IR cannot say that its variables have changed.
    if job.program.as_ir().is_some() && job.variables_are_initial() {
        request.program = save("ll", job.program.source.text.as_bytes())?.into();
    } else {
        request.program = save("hsaco", &job.program.object_bytes()?)?.into();
        if let Some(image) = job.code_address().and_then(|address| job.memory.buffers.image(address)) {
            let bytes = image.words.read(0..image.object.image.len() as u64).unwrap_or_default();
            request.image = Some(LoadedImage { address: image.object.base, file: save("image", &bytes)?.into() });
        }
    }
    if let Some((name, text)) =
        module.source.as_ref().filter(|(name, _)| fs::symlink_metadata(folder.join(name)).is_err())
    {
        files::write(&folder.join(name), text.as_bytes())?;
    }
    let name_of = |id: BufferId| job.memory.buffers[id.0].name.replace(' ', "");
    let is_saved =
        |id: &BufferId| reached.contains(id) && job.memory.buffers.get(id.0).is_some_and(|buffer| buffer.is_live());
    for &id in reached.iter().filter(|id| is_saved(id)) {
        let name = name_of(id);
        let file = save(&format!("{name}.bin"), job.memory.buffers[id.0].bytes())?;
        request.buffers.insert(name.clone(), format!("file:{file}").parse()?);
        request.addresses.insert(name, id.address());
    }
    // A pointer to a variable, or to nothing, is spelt from a buffer too.
    request.buffers.entry("origin".into()).or_insert("u8[0]".parse()?);
    let origin = (0..).map(BufferId).find(|id| !reached.contains(id)).map_or(0, BufferId::address);
    request.addresses.insert("origin".into(), origin);
    let mut descriptors = launch.descriptors.iter();
    let mut needs_origin = false;
    let spell = |argument: &Argument| match (argument, argument.buffer().filter(is_saved)) {
        (Argument::Value { bytes, .. }, _) => {
            format!("bytes:{}", bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>())
        }
        (Argument::Local(bytes), _) => format!("local:{bytes}"),
        (Argument::Descriptor(_), id) => {
            descriptors.next().cloned().unwrap_or_default()
                + &id.map(|id| format!(":@{}", name_of(id))).unwrap_or_default()
        }
        (_, id) => match (argument.address(), id) {
            (None, _) => "null".into(),
            (Some(address), Some(id)) if address == id.address() => format!("@{}", name_of(id)),
            (Some(address), Some(id)) => format!("@{}+{}", name_of(id), address.wrapping_sub(id.address()) as i64),
            (Some(address), None) => {
                needs_origin = true;
                format!("@origin+{}", address.wrapping_sub(origin) as i64)
            }
        },
    };
    let args = launch.dispatch.arguments.iter().map(spell).map(|text| text.parse()).collect::<Result<_>>()?;
    if !needs_origin {
        request.buffers.remove("origin");
        request.addresses.remove("origin");
    }
    let grid = launch.dispatch.grid;
    let axes = ..usize::from(grid.dimensions);
    request.dispatches = vec![DispatchRequest {
        kernel: Some(launch.dispatch.kernel.clone()),
        global: Some(grid.global[axes].into()),
        local: Some(grid.local[axes].into()),
        offset: (grid.offset != [0; 3]).then(|| grid.offset[axes].into()),
        dynamic_lds: Some(launch.dispatch.dynamic_lds).filter(|&bytes| bytes > 0),
        args,
        ..DispatchRequest::default()
    }];
    save("toml", request.to_toml()?.as_bytes()).map(|name| folder.join(name))
}
