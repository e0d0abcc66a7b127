//! An instruction-level simulator for AMD's GCN GPUs (gfx6 to gfx9), with its own LLVM IR front end.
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

#![warn(missing_docs)]

pub use gcnsim_api::{Buffer, Device, Error, Finding, Launch, Program, Report, Scalar};
