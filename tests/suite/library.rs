//! The library, through its public names alone.

use std::ptr::NonNull;

use gcnsim::{Device, Error, Launch, Program, Report};

use crate::run::SCALE;
use crate::support::Sandbox;

type Engine = fn(&mut Device, &Launch) -> Result<Report, Error>;
const ENGINES: [Engine; 5] = [Device::run, Device::run_timed, Device::profile, Device::check, Device::verify];

/// `next` gives 10 and then counts on, if the constructor ran once. `locate` gives the counter's address.
const COUNTER: &str = "
    @counter = addrspace(1) global i32 0
    @llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @start, ptr null }]
    define void @start() {
      %old = atomicrmw add ptr addrspace(1) @counter, i32 10 monotonic
      ret void
    }
    define amdgpu_kernel void @next(ptr addrspace(1) %out) #0 {
      %old = atomicrmw add ptr addrspace(1) @counter, i32 1 monotonic
      store i32 %old, ptr addrspace(1) %out
      ret void
    }
    define amdgpu_kernel void @locate(ptr addrspace(1) %out) {
      store ptr addrspace(1) @counter, ptr addrspace(1) %out
      ret void
    }
    attributes #0 = { \"amdgpu-flat-work-group-size\"=\"1,1\" }";

const FOLLOW: &str = "
    define amdgpu_kernel void @follow(ptr addrspace(1) %link, ptr addrspace(1) %out) {
      %target = load ptr addrspace(1), ptr addrspace(1) %link
      %value = load i32, ptr addrspace(1) %target
      store i32 %value, ptr addrspace(1) %out
      ret void
    }";

fn program(ir: &str) -> Program {
    Program::from_ir(ir, None).unwrap()
}

fn scale(items: u32) -> Launch {
    Launch::new("scale", &[items], &[items])
}

#[track_caller]
fn is_clean(report: Result<Report, Error>) {
    let report = report.unwrap();
    assert!(report.findings().is_empty(), "{:?}", report.findings());
}

#[track_caller]
fn is_refused<T: std::fmt::Debug>(result: Result<T, Error>, cause: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(cause), "{message}");
}

#[test]
fn a_pointer_may_start_inside_a_buffer_on_every_engine() {
    for engine in ENGINES {
        let mut device = Device::new(&program(SCALE));
        let data = device.buffer("data", &[1.0f32, 2.0, 3.0, 4.0]).unwrap();
        is_clean(engine(&mut device, &scale(2).buffer_at(&data, 1).value(2f32)));
        assert_eq!(device.read(&data).unwrap(), [1.0, 4.0, 6.0, 4.0]);
        let overrun = engine(&mut device, &scale(1).buffer_at(&data, 4).value(2f32)).unwrap();
        assert!(overrun.findings()[0].message().contains("data"), "{overrun:?}");
        is_refused(engine(&mut device, &scale(1).buffer_at(&data, usize::MAX).value(2f32)), "past the end");
    }
}

#[test]
fn a_use_after_free_is_a_finding_on_every_engine() {
    for engine in ENGINES {
        let mut device = Device::new(&program(FOLLOW));
        let target = device.buffer("target", &[7u32]).unwrap();
        let link = device.buffer("link", &[target.address()]).unwrap();
        let out = device.allocate::<u32>("out", 1).unwrap();
        let follow = Launch::new("follow", &[1], &[1]).buffer(&link).buffer(&out);
        is_clean(engine(&mut device, &follow));
        assert_eq!(device.read(&out).unwrap(), [7]);

        device.free(&target).unwrap();
        device.buffer("target", &[8u32]).unwrap();
        let report = engine(&mut device, &follow).unwrap();
        assert!(report.findings()[0].message().contains("freed"), "{report:?}");
        assert_eq!(report.findings()[0].source_line(), Some(("<ir>", 4)));
    }
}

#[test]
fn a_stale_or_foreign_handle_reaches_no_other_buffer() {
    let mut device = Device::new(&program(SCALE));
    let mut other = Device::new(&program(SCALE));
    let own = device.buffer("data", &[1f32]).unwrap();
    let foreign = other.buffer("data", &[2f32]).unwrap();
    is_refused(device.read(&foreign), "another device's");
    is_refused(device.run(&scale(1).buffer(&foreign).value(2f32)), "another device's");
    is_refused(device.buffer("data", &[1u8]), "already called");
    is_refused(device.write(&own, 1, &[0.0]), "pass the end");

    device.free(&own).unwrap();
    is_refused(device.free(&own), "freed already");
    is_refused(device.read(&own), "has been freed");
    loop {
        let passing = device.allocate::<f32>("passing", 1).unwrap();
        if passing.address() == own.address() {
            break;
        }
        device.free(&passing).unwrap();
    }
    is_refused(device.free(&own), "freed long ago");
    is_refused(device.run(&scale(1).buffer(&own).value(2f32)), "freed long ago");
}

#[test]
#[allow(unsafe_code)]
fn mapped_memory_is_the_hosts_own_on_every_engine() {
    #[repr(align(8))]
    struct Aligned([f32; 4]);
    let mut host = Aligned([1.0, 2.0, 3.0, 4.0]);
    let start = NonNull::from(&mut host.0).cast::<f32>();
    let mut device = Device::new(&program(SCALE));
    // SAFETY: `host` outlives the device, and is only reached through `start` until the buffer is freed.
    let (misaligned, data) = unsafe {
        let misaligned = device.map("odd", NonNull::slice_from_raw_parts(start.add(1), 1));
        (misaligned, device.map("data", NonNull::slice_from_raw_parts(start, 3)).unwrap())
    };
    is_refused(misaligned, "multiple of 8");
    for engine in ENGINES.iter().chain(&ENGINES) {
        is_clean(engine(&mut device, &scale(3).buffer(&data).value(2f32)));
    }
    device.free(&data).unwrap();
    assert_eq!(host.0, [1024.0, 2048.0, 3072.0, 4.0]);
}

#[test]
fn each_module_has_its_own_variables_which_are_constructed_once() {
    let mut device = Device::for_processor("gfx900").unwrap();
    let modules = [(); 2].map(|()| device.load(&program(COUNTER)).unwrap());
    let out = device.allocate::<u32>("out", 1).unwrap();
    is_refused(device.run(&modules[1].launch("next", &[2], &[2]).buffer(&out)), "exceeds limit 1");
    for (engine, expected) in ENGINES.into_iter().zip([10, 11, 12, 13, 10]) {
        for module in modules {
            is_clean(engine(&mut device, &module.launch("next", &[1], &[1]).buffer(&out)));
            assert_eq!(device.read(&out).unwrap(), [expected]);
        }
    }
}

#[test]
fn a_module_s_variables_can_be_reached_until_it_is_unloaded() {
    let mut device = Device::new(&program(FOLLOW));
    let counter = device.load(&program(COUNTER)).unwrap();
    let link = device.allocate::<u64>("link", 1).unwrap();
    let out = device.allocate::<u32>("out", 1).unwrap();
    let locate = counter.launch("locate", &[1], &[1]).buffer(&link);
    let follow = Launch::new("follow", &[1], &[1]).buffer(&link).buffer(&out);
    is_clean(device.run(&locate));
    is_clean(device.run(&follow));
    assert_eq!(device.read(&out).unwrap(), [10]);

    device.unload(counter).unwrap();
    assert_eq!(device.run(&follow).unwrap().findings()[0].kind(), "memory-fault");
    is_refused(device.run(&locate), "unloaded");
    is_refused(device.load(&Program::from_ir(FOLLOW, Some("fiji")).unwrap()), "is for gfx803");
}

#[test]
fn a_value_is_held_to_its_parameter() {
    let mut device = Device::new(&program(SCALE));
    let data = device.buffer("data", &[3f32]).unwrap();
    is_refused(device.run(&scale(1).buffer(&data).value(2)), "takes f32, but the launch gives i32");
    is_clean(device.run(&scale(1).buffer(&data).values(&2f32.to_le_bytes())));
    assert_eq!(device.read(&data).unwrap(), [6.0]);
}

#[test]
fn a_report_serialises_as_the_command_prints_it() {
    let sandbox = Sandbox::with("k.ll", SCALE);
    let path = sandbox.path("k.ll");
    for (engine, command) in ENGINES.into_iter().zip(["run", "run --engine timed", "profile", "check", "verify"]) {
        let mut device = Device::new(&Program::open(&path, None).unwrap());
        let data = device.allocate::<f32>("argument 0", 4).unwrap();
        let report = engine(&mut device, &scale(4).buffer(&data).value(2f32)).unwrap();
        let printed = sandbox.run(&format!("{command} {} --global 4 --arg f32[4] --arg f32:2 --json", path.display()));
        let mut printed = printed.json();
        let mut serialised = serde_json::to_value(&report).unwrap();
        // All but the first are about flags, which the library does not have.
        for key in ["seconds", "exceeded", "findings_omitted", "findings_suppressed"] {
            printed.as_object_mut().unwrap().remove(key);
            serialised.as_object_mut().unwrap().remove(key);
        }
        assert_eq!(serialised, printed, "{command}");
    }
}

#[test]
fn a_launch_sets_the_offset_and_the_lds_that_a_kernel_sees() {
    let ir = "
        define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %nothing, ptr addrspace(3) %words) {
          %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
          %field = getelementptr i8, ptr addrspace(4) %hidden, i32 40
          %offset = load i64, ptr addrspace(4) %field
          %address = ptrtoint ptr addrspace(1) %nothing to i64
          %sum = add i64 %offset, %address
          store volatile i64 %sum, ptr addrspace(3) %words
          %again = load volatile i64, ptr addrspace(3) %words
          store i64 %again, ptr addrspace(1) %out
          ret void
        }
        declare ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()";
    let mut device = Device::new(&program(ir));
    device.set_threads(3.try_into().unwrap());
    let out = device.allocate::<u64>("out", 1).unwrap();
    let launch = |lds| Launch::new("k", &[5], &[1]).global_offset(&[1 << 40]).buffer(&out).null().local_memory(lds);
    is_clean(device.check(&launch(8)));
    assert_eq!(device.read(&out).unwrap(), [1 << 40]);
    assert_eq!(device.check(&launch(4)).unwrap().findings()[0].kind(), "lds-out-of-bounds");
}

#[test]
fn a_profile_names_the_variable_and_the_line_that_conflict() {
    let program = Program::open(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/conflict/conflict.ll"), None).unwrap();
    let mut device = Device::new(&program);
    let sums = device.allocate::<u32>("sums", 64).unwrap();
    let rows = device.buffer("rows", &[1u32; 2048]).unwrap();
    let report = device.profile(&Launch::new("row_sums", &[64], &[64]).buffer(&sums).buffer(&rows)).unwrap();
    assert_eq!(device.read(&sums).unwrap(), [32; 64]);
    assert_eq!(report.lds_conflict_cycles(), Some(1984));
    assert_eq!((report.lines()[0].line, report.lines()[0].conflict_cycles), (17, 1984));
    let tile = &report.lds_variables()[0];
    assert_eq!(tile.name.as_deref(), Some("row_sums.tile"));
    assert!(tile.saved_cycles > Some(0));
}

#[test]
fn what_a_thread_makes_another_can_use() {
    fn is_shareable<T: Send + Sync>() {}
    is_shareable::<(Device, Program, Launch, Report, Error, gcnsim::Buffer<f32>)>();
    let mut device = Device::new(&program(SCALE));
    let data = device.buffer("data", &[3f32]).unwrap();
    let launch = scale(1).buffer(&data).value(2f32);
    std::thread::scope(|scope| scope.spawn(|| is_clean(device.run(&launch))).join().unwrap());
    assert_eq!(device.read(&data).unwrap(), [6.0]);
}
