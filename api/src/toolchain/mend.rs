//! Changes to the text of the front end's IR, before it is optimised.

use gcnsim_launch::services::STRING_END;

pub(super) fn mended(ir: &str) -> String {
    with_aligned_samplers(&with_whole_strings(&with_ir_functions(ir)))
}

/// Adds the functions that no OpenCL C can define. ROCm's `printf` does nothing, and keeps LLVM from turning calls of
/// it into records, so it goes.
fn with_ir_functions(ir: &str) -> String {
    const IN_IR: [(&[&str], &str); 2] = [
        (&["@__printf_alloc(", "@printf("], include_str!("builtins/printf_alloc.ll")),
        (&["@__gcnsim_group_scratch("], include_str!("builtins/group_scratch.ll")),
    ];
    let mut ir = without_function(ir, "@printf(", "declare i32 @printf(ptr addrspace(4), ...)\n");
    for (names, definition) in IN_IR {
        if names.iter().any(|name| ir.contains(name)) {
            ir = without_function(&ir, names[0], "") + definition;
        }
    }
    const HIDDEN_ARGUMENTS: &str = "@llvm.amdgcn.implicitarg.ptr(";
    if ir.contains("@__printf_alloc(") {
        ir = without_function(&ir, HIDDEN_ARGUMENTS, "") + &format!("declare ptr addrspace(4) {HIDDEN_ARGUMENTS})\n");
    }
    ir
}

/// Puts a text in place of a function's declaration or definition.
fn without_function(ir: &str, name: &str, replacement: &str) -> String {
    let mut text = String::with_capacity(ir.len());
    let mut lines = ir.split_inclusive('\n');
    while let Some(line) = lines.next() {
        let is_header = (line.starts_with("define ") || line.starts_with("declare ")) && line.contains(name);
        if is_header && line.starts_with("define ") {
            lines.find(|line| line.trim_end() == "}");
        }
        text += if is_header { replacement } else { line };
    }
    text
}

/// ROCm's library loads a sampler as a vector, from a table that it aligns only as an array.
fn with_aligned_samplers(ir: &str) -> String {
    let edit = |line: &str| match line.rsplit_once(", align ") {
        Some((table, _)) if line.starts_with('@') && line.contains("constant [104 x i32]") => {
            format!("{table}, align 16\n")
        }
        _ => line.to_owned(),
    };
    if ir.contains("@__translate_sampler_initializer(") {
        ir.split_inclusive('\n').map(edit).collect()
    } else {
        ir.into()
    }
}

/// LLVM leaves out the last word of a string in a record if that word has only the NUL, and so moves the arguments
/// after it. Such a string gets a twin with one more byte, which is not printed.
fn with_whole_strings(ir: &str) -> String {
    let twin = |line: &str| {
        let (name, definition) = line.split_once(" = private ").filter(|(name, _)| name.starts_with("@.str"))?;
        let (length, text) = definition.split_once("constant [")?.1.split_once(" x i8] c\"")?;
        let length = length.parse::<usize>().ok().filter(|length| length % 4 == 1)?;
        let text = text.rsplit_once("\\00\"")?.0;
        let twin = format!(
            "{name}.whole = private addrspace(4) constant [{} x i8] c\"{text}\\{STRING_END:02X}\\00\"\n",
            length + 1
        );
        Some((name.to_owned(), twin))
    };
    if !ir.contains("@printf(") {
        return ir.into();
    }
    let twins: Vec<(String, String)> = ir.lines().filter_map(twin).collect();
    let edit = |line: &str| {
        let Some((format, arguments)) = line.split_once(", ptr").filter(|_| line.contains("@printf(")) else {
            return line.to_owned();
        };
        let rename = |arguments: String, (name, _): &(String, String)| {
            [',', ')']
                .iter()
                .fold(arguments, |text, end| text.replace(&format!("{name}{end}"), &format!("{name}.whole{end}")))
        };
        format!("{format}, ptr{}", twins.iter().fold(arguments.to_owned(), rename))
    };
    ir.split_inclusive('\n').map(edit).chain(twins.iter().map(|(_, twin)| twin.clone())).collect()
}
