//! `cargo install` installs no library, so the command is linked as a shared object that can also be run. A host program
//! then loads that one file as its OpenCL platform and as `libamdhip64`.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(shared_command)");
    if let Ok(script) = std::env::var("DEP_GCNSIM_RUNTIME_LINKER_SCRIPT") {
        println!("cargo::rustc-cfg=shared_command");
        for argument in ["-shared", "-l:Scrt1.o", "-Wl,-e,_start", "-Wl,-z,nodelete", &script] {
            println!("cargo::rustc-link-arg-bins={argument}");
        }
    }
}
