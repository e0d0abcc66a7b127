//! What a compiler's own flags allow it, beyond what the IR does.

use gcnsim_ir::Flags;
use gcnsim_reference::{Mode, Options};

use super::Compiler;

/// The options with which the reference gives all that this compiler may.
pub(super) fn options(compiler: &Compiler) -> Options {
    let words = match compiler {
        Compiler::Ours => return Options { mode: Mode::Verify, ..Options::default() },
        Compiler::Llc(llc) => &llc.arguments[..],
        Compiler::Built(built) => &built.llc.arguments[..],
        Compiler::Unknown(_) | Compiler::Optimiser(_) => &[],
    };
    let mut options = Options { mode: Mode::VerifyForeign, ..Options::default() };
    for (index, word) in words.iter().enumerate() {
        let flag = word.trim_start_matches('-');
        let (name, value) = flag.split_once('=').unwrap_or((flag, words.get(index + 1).map_or("", String::as_str)));
        options.denormals_are_open |= name.starts_with("denormal-fp-math");
        options.float_flags |= match name {
            _ if matches!(value, "0" | "false") => Flags::NONE,
            "fp-contract" if value == "fast" => Flags::CONTRACT,
            "enable-no-nans-fp-math" => Flags::NNAN,
            "enable-no-infs-fp-math" => Flags::NINF,
            "enable-no-signed-zeros-fp-math" => Flags::NSZ,
            "enable-approx-func-fp-math" => Flags::AFN,
            "enable-unsafe-fp-math" => Flags::FAST.without(Flags::NNAN | Flags::NINF),
            _ => Flags::NONE,
        };
    }
    options
}
