//! Writes a stub for each HIP function that we lack, and the linker script that exports all of them under their versions.

use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=src/hip");
    println!("cargo::rustc-check-cfg=cfg(loadable)");
    let target = ["ARCH", "OS", "ENV"].map(|part| env::var(format!("CARGO_CFG_TARGET_{part}")).unwrap_or_default());
    if target != ["x86_64", "linux", "gnu"] {
        return Ok(());
    }
    let sources =
        fs::read_dir("src/hip")?.map(|entry| fs::read_to_string(entry?.path())).collect::<Result<String, _>>()?;
    let is_defined = |name: &str| sources.contains(&format!("extern \"C\" fn {name}("));
    let list = fs::read_to_string("src/hip/symbols.txt")?;
    let mut exported = String::new();
    let mut aliases = String::new();
    let mut stubs = String::new();
    let mut versions = "opencl { global: clGetExtensionFunctionAddress; clIcdGetPlatformIDsKHR; local: *;".to_owned();
    for word in list.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace) {
        if word.starts_with("hip_") {
            write!(versions, " }};\n{word} {{")?;
            continue;
        }
        write!(versions, " {word};")?;
        // All streams are alike here, so a thread's own default stream needs no functions of its own.
        match word.strip_suffix("_spt").filter(|plain| is_defined(plain)) {
            Some(plain) => writeln!(aliases, "{word} = {plain};")?,
            None => {
                writeln!(exported, "{word}")?;
                stubs.extend((!is_defined(word)).then(|| format!("lacking!({word});\n")));
            }
        }
    }
    let folder = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(folder.join("lacking.rs"), stubs)?;
    let script = folder.join("exports.ld");
    let opencl = "clGetExtensionFunctionAddress clIcdGetPlatformIDsKHR";
    fs::write(&script, format!("EXTERN({opencl}\n{exported})\n{aliases}VERSION {{\n{versions} }};\n}}\n"))?;
    println!("cargo::rustc-cfg=loadable");
    println!("cargo::metadata=linker_script={}", script.display());
    Ok(())
}
