//! An instruction-level simulator for AMD's GCN GPUs (gfx6 to gfx9, and CDNA), with its own LLVM IR front end.
//!
//! This library runs a kernel inside another project's tests, with no GPU, ROCm or LLVM. A [`Program`] is loaded on a
//! [`Device`], which holds its buffers and carries out a [`Launch`]. What the kernel does wrong is a [`Finding`] in
//! the [`Report`]; an [`Error`] means that the input or the call is unusable.
//!
//! ```
//! use gcnsim::{Device, Launch, Program};
//!
//! let ir = r#"
//!     define amdgpu_kernel void @scale(ptr addrspace(1) %data, float %factor) {
//!       %id = call i32 @llvm.amdgcn.workitem.id.x()
//!       %slot = getelementptr float, ptr addrspace(1) %data, i32 %id
//!       %old = load float, ptr addrspace(1) %slot
//!       %new = fmul float %old, %factor
//!       store float %new, ptr addrspace(1) %slot
//!       ret void
//!     }
//!     declare i32 @llvm.amdgcn.workitem.id.x()
//! "#;
//! let mut device = Device::new(&Program::from_ir(ir, Some("fiji"))?);
//! let data = device.buffer("data", &[1.0f32, 2.0, 3.0])?;
//!
//! let report = device.verify(&Launch::new("scale", &[3], &[3]).buffer(&data).value(0.5f32))?;
//! assert!(report.findings().is_empty());
//! assert_eq!(device.read(&data)?, [0.5, 1.0, 1.5]);
//!
//! // One work-item too many reads past the end.
//! let report = device.check(&Launch::new("scale", &[4], &[4]).buffer(&data).value(0.5f32))?;
//! assert_eq!(report.findings()[0].kind(), "memory-fault");
//! # Ok::<(), gcnsim::Error>(())
//! ```
//!
//! # Memory that lasts
//!
//! A device can load several programs, whose kernels share its buffers until those are freed.
//!
//! ```
//! use gcnsim::{Device, Program};
//!
//! let kernel = |name: &str, operation: &str| {
//!     let ir = format!(
//!         "define amdgpu_kernel void @{name}(ptr addrspace(1) %data) {{
//!            %id = call i32 @llvm.amdgcn.workitem.id.x()
//!            %slot = getelementptr i32, ptr addrspace(1) %data, i32 %id
//!            %old = load i32, ptr addrspace(1) %slot
//!            %new = {operation}
//!            store i32 %new, ptr addrspace(1) %slot
//!            ret void
//!          }}
//!          declare i32 @llvm.amdgcn.workitem.id.x()"
//!     );
//!     Program::from_ir(&ir, Some("gfx900"))
//! };
//! let mut device = Device::for_processor("gfx900")?;
//! let first = device.load(&kernel("count", "add i32 %old, %id")?)?;
//! let second = device.load(&kernel("square", "mul i32 %old, %old")?)?;
//! let data = device.allocate::<u32>("data", 6)?;
//!
//! let count = first.launch("count", &[6], &[6]).buffer(&data);
//! assert!(device.run(&count)?.findings().is_empty());
//! let profile = device.profile(&second.launch("square", &[3], &[3]).buffer_at(&data, 3))?;
//! assert_eq!(device.read(&data)?, [0, 1, 2, 9, 16, 25]);
//!
//! // Most of the time goes on the multiplication's line, which waits for the load.
//! assert!(profile.cycles() > Some(100));
//! assert_eq!(profile.lines()[0].line, 5);
//!
//! device.free(&data)?;
//! assert!(device.run(&count)?.findings()[0].message().contains("use after free"));
//! # Ok::<(), gcnsim::Error>(())
//! ```
//!
//! # Features
//!
//! The default feature `cli` builds the `gcnsim` command. For the library alone, set `default-features = false`.

#![warn(missing_docs)]

pub use gcnsim_api::{Buffer, Device, Error, Finding, Launch, LineCost, Module, Program, Report, Scalar, VariableCost};
