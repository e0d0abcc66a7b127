//! What a shrunk case is about: the operations left in it, by which duplicates are told.

use std::collections::BTreeSet;

use super::text_module::{TextModule, names, opcode, split};

/// What an instruction may promise. Trimming tries to do without each, so those that stay matter.
pub(super) const FLAGS: [&str; 15] = [
    "fast", "reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "nuw", "nsw", "nusw", "exact", "disjoint",
    "nneg", "samesign",
];

/// Such as `ashr.i16`, `zext`, `ctpop.v2i32` and `load.lds`. What any case needs to read and write its data is left out.
pub fn operations(ir: &str) -> BTreeSet<String> {
    let module = TextModule::read(ir);
    let flags = module.lines().flat_map(|line| line.split(' ')).filter(|word| FLAGS.contains(word));
    module.lines().filter_map(|line| operation(line)).chain(flags.map(String::from)).collect()
}

fn operation(line: &str) -> Option<String> {
    let opcode = opcode(line);
    let rest = split(line).1;
    match opcode {
        "getelementptr" | "ret" | "fence" => None,
        "br" => (!rest.starts_with("br label")).then(|| "br".into()),
        "call" => match names(rest).find_map(|name| name.strip_prefix("@llvm.")) {
            Some(intrinsic) if intrinsic.starts_with("amdgcn.work") => None,
            Some(intrinsic) => Some(intrinsic.trim_start_matches("amdgcn.").into()),
            None => Some("call".into()),
        },
        "load" | "store" => {
            let spaces = [("addrspace(3)", "lds"), ("addrspace(5)", "private"), (", ptr %", "flat")];
            spaces.iter().find(|(text, _)| rest.contains(text)).map(|(_, space)| format!("{opcode}.{space}"))
        }
        "atomicrmw" => Some(rest.split(' ').take(2).collect::<Vec<_>>().join(".")),
        "trunc" | "zext" | "sext" | "bitcast" | "phi" | "select" | "switch" | "alloca" | "addrspacecast" => {
            Some(opcode.into())
        }
        _ if opcode.ends_with("value") => Some(opcode.into()),
        _ => Some(first_type(rest).map_or(opcode.into(), |ty| format!("{opcode}.{ty}"))),
    }
}

/// The element type, after a `v` where it is a vector's.
fn first_type(text: &str) -> Option<String> {
    text.split([' ', ',']).find_map(|word| {
        let element = match word.trim_end_matches('>') {
            "half" => "f16",
            "float" => "f32",
            "double" => "f64",
            other => other.strip_prefix('i')?.parse::<u32>().ok().and(Some(other))?,
        };
        Some(format!("{}{element}", if word.ends_with('>') { "v" } else { "" }))
    })
}
