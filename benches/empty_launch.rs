//! What launching an empty kernel and waiting for it costs, through the library and on PoCL, side by side.
//!
//! Needs clang and PoCL. The sides take turns, and each one's best batch counts.

#![allow(unsafe_code, reason = "OpenCL is a C interface")]

use std::error::Error;
use std::time::{Duration, Instant};
use std::{fs, ptr};

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::CL_DEVICE_TYPE_ALL;
use opencl3::kernel::Kernel;
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE, ClMem};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SOURCE: &str = "kernel void empty(global uint *data) {}";
const GROUP_ITEMS: u32 = 64;
const BATCHES: u32 = 200;
const LAUNCHES: u32 = 100;

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("empty.cl");
    fs::write(&path, SOURCE)?;
    let program = gcnsim::Program::open(path, None)?;

    let is_pocl = |name: String| name.contains("Portable Computing Language");
    let platforms = opencl3::platform::get_platforms()?;
    let pocl = platforms.iter().find(|platform| platform.name().is_ok_and(is_pocl)).ok_or("PoCL is not installed")?;
    let host = *pocl.get_devices(CL_DEVICE_TYPE_ALL)?.first().ok_or("PoCL has no device")?;
    let context = Context::from_device(&host.into())?;
    let queue = CommandQueue::create_default(&context, 0)?;
    let built = opencl3::program::Program::create_and_build_from_source(&context, SOURCE, "")?;
    let kernel = Kernel::create(&built, "empty")?;

    println!("buffers  KiB each  workgroups  gcnsim (µs)  PoCL (µs)  ratio");
    for (count, kibibytes) in [(1, 4), (4000, 256)] {
        let mut contents = vec![1u32; kibibytes * 256];
        let mut device = gcnsim::Device::new(&program);
        let mut ours = Vec::new();
        let mut theirs = Vec::new();
        for index in 0..count {
            ours.push(device.buffer(&index.to_string(), &contents)?);
            let flags = CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR;
            // SAFETY: it copies as many elements as `contents` has.
            theirs
                .push(unsafe { Buffer::<u32>::create(&context, flags, contents.len(), contents.as_mut_ptr().cast()) }?);
        }
        for groups in [1, 16, 1024] {
            let global = groups * GROUP_ITEMS;
            let simulate = || {
                let launch = gcnsim::Launch::new("empty", &[global], &[GROUP_ITEMS]).buffer(&ours[0]);
                assert!(device.run(&launch)?.wave_instructions() >= groups.into());
                Ok(())
            };
            let enqueue = || {
                let global = global as usize;
                let local = GROUP_ITEMS as usize;
                // SAFETY: the kernel takes one buffer, and the grid has one dimension.
                unsafe {
                    kernel.set_arg(0, &theirs[0].get())?;
                    queue.enqueue_nd_range_kernel(kernel.get(), 1, ptr::null(), &global, &local, &[])?;
                }
                Ok(queue.finish()?)
            };
            let [gcnsim, pocl] = best_times(simulate, enqueue)?.map(|time| time.as_secs_f64() * 1e6);
            println!("{count:7}  {kibibytes:8}  {groups:10}  {gcnsim:11.2}  {pocl:9.2}  {:5.2}", gcnsim / pocl);
        }
    }
    Ok(())
}

/// Of one launch on each side.
fn best_times(mut ours: impl FnMut() -> Result<()>, mut theirs: impl FnMut() -> Result<()>) -> Result<[Duration; 2]> {
    let mut best = [Duration::MAX; 2];
    for _ in 0..BATCHES {
        best[0] = best[0].min(time_batch(&mut ours)?);
        best[1] = best[1].min(time_batch(&mut theirs)?);
    }
    Ok(best)
}

fn time_batch(mut launch: impl FnMut() -> Result<()>) -> Result<Duration> {
    let start = Instant::now();
    for _ in 0..LAUNCHES {
        launch()?;
    }
    Ok(start.elapsed() / LAUNCHES)
}
