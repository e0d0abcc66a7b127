//! Whole files, judged by what the loader makes of them.

use gcnsim_isa::*;
use gcnsim_object::*;

fn load(text: &str) -> CodeObject {
    CodeObject::parse(&assemble(text, None, None).unwrap_or_else(|error| panic!("{error:?}")), None).unwrap()
}

pub fn section<'a>(object: &'a CodeObject, name: &str) -> &'a [u8] {
    object.sections.iter().find(|section| section.name == name).map_or(&[], |section| object.bytes(&section.range))
}

/// The instructions of `.text`, with `; ` between them.
fn code(text: &str) -> String {
    let (object, mut lines) = (load(text), Vec::new());
    let mut bytes = section(&object, ".text");
    while !bytes.is_empty() {
        let (instruction, size) = decode(object.processor, bytes).unwrap();
        lines.push(instruction.display(object.processor).to_string());
        bytes = &bytes[size..];
    }
    lines.join("; ")
}

#[test]
fn labels_macros_and_conditions_give_the_right_code() {
    for (text, expected) in [
        ("1: s_branch 1f\ns_branch 1b\n1: s_branch 1b", "s_branch 1; s_branch 65534; s_branch 65535"),
        ("s_branch done\ns_branch s0\ndone: s0: s_nop 0", "s_branch 1; s_branch 0; s_nop 0"),
        ("s_mov_b32 s0, x\nx = 1\ns_mov_b32 s0, x\nx = 2", "s_mov_b32 s0, lit(0x1); s_mov_b32 s0, 1"),
        ("a: s_nop 0\nb: s_mov_b32 s0, (a - b) >> 32", "s_nop 0; s_mov_b32 s0, lit(0xffffffff)"),
        ("i = 1\n.rept 2\ns_mov_b32 s[i], \\+\ni = i * 4\n.endr", "s_mov_b32 s1, 0; s_mov_b32 s4, 1"),
        (
            ".irp n, 1, 2 + 3 4\ns_nop \\n\n.endr\n.irpc n, 67\ns_nop \\n\n.endr",
            "s_nop 1; s_nop 5; s_nop 4; s_nop 6; s_nop 7",
        ),
        (".macro m a, b=2\ns_nop \\a\\()\\b\n.endm\nm 1\nm b=4, a=3", "s_nop 12; s_nop 34"),
        (".macro m n\n.if \\n == 0\n.exitm\n.endif\ns_nop \\n\nm (\\n-1)\n.endm\nm 2", "s_nop 2; s_nop 1"),
        (".altmacro\n.macro m n\ns_mov_b32 s\\n, n\n.endm\nm %2*3", "s_mov_b32 s6, 6"),
        (".if 0\n.if x\nbad\n.else\nbad\n.endif\n.elseif 1\ns_nop 1\n.else\nbad\n.endif", "s_nop 1"),
        ("s_nop 1\n.p2align 3\ns_nop .amdgcn.gfx_generation_number\n.end\nbad", "s_nop 1; s_nop 0; s_nop 9"),
        ("\u{feff}# a\r\n/* b\r\n c */\ts_nop 1 ; d\r\ns_nop /* e */ 2 // f", "s_nop 1; s_nop 2"),
    ] {
        assert_eq!(code(text), expected, "{text}");
    }
}

#[test]
fn data_has_the_right_bytes() {
    for (text, expected) in [
        (".byte 1, -1, ';'\n.short b - a\na: .zero 2, 7\nb:", &b"\x01\xff;\x02\0\x07\x07"[..]),
        (".ascii \"a;\\n\\x41\" \"\\101\"\n.asciz \"b\"", b"a;\nAAb\0"),
        (".float 1.5\n.double -2", b"\0\0\xc0\x3f\0\0\0\0\0\0\0\xc0"),
        (".fill 2, 2, 0x102\n.byte 3\n.balign 4, 9\n.org 9", b"\x02\x01\x02\x01\x03\x09\x09\x09\0"),
        (".uleb128 300\n.sleb128 -129, 64", b"\xac\x02\xff\x7e\xc0\0"),
        (".byte max(1, n, 3), or(1, n), alignto(n, 4), extrasgprs(1, 1, 0)\nn = 6", &[6, 7, 8, 6]),
        (".byte 1\n.pushsection .rodata\n.byte 2\n.popsection\n.text\n.previous\n.byte 3", &[1, 3]),
    ] {
        assert_eq!(section(&load(&format!(".data\n{text}")), ".data"), expected, "{text}");
    }
}

#[test]
fn a_fragment_keeps_its_labels_and_lines() {
    let object = load(".macro pause\ns_nop 0\n.endm\n\ns_nop 1\n.Lloop:\npause\nlast: s_branch .Lloop");
    let entry = object.kernels[0].entry;
    assert_eq!(object.kernels[0].kind, EntryKind::Fragment);
    assert_eq!([".Lloop", "last"].map(|name| object.symbol(name).unwrap().address - entry), [4, 8]);
    assert_eq!([0, 4, 8].map(|offset| object.line_at(entry + offset).unwrap().line), [5, 7, 8]);
}

#[test]
fn declared_lines_replace_the_files_own() {
    let object =
        load(".file 0 \"/here\" \"k.cl\" md5 0x1\n.file 1 \"/there\" \"h.h\"\n.loc 0 7 1\ns_nop 0\n.loc 1 9\ns_nop 0");
    let lines = [0, 4].map(|offset| object.line_at(object.kernels[0].entry + offset).unwrap());
    assert_eq!(lines.map(|line| (line.file, line.line)), [("k.cl".into(), 7), ("/there/h.h".into(), 9)]);
}

#[test]
fn both_kinds_of_header_describe_a_kernel() {
    let new = "k: v_mov_b32 v9, 0\n.rodata\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr .amdgcn.next_free_vgpr\n\
               .amdhsa_next_free_sgpr 3\n.amdhsa_user_sgpr_queue_ptr 1\n.if 1\n.amdhsa_group_segment_fixed_size lds\n\
               .endif\n.end_amdhsa_kernel\nlds = 640";
    let old = "k: .amd_kernel_code_t\ncompute_pgm_rsrc1_vgprs = 2\ngranulated_wavefront_sgpr_count = 1\n\
               enable_sgpr_queue_ptr = 1\nworkgroup_group_segment_byte_size = lds\n.end_amd_kernel_code_t\n\
               s_endpgm\nlds = 640";
    for (text, version, header) in [(new, 5, 0), (old, 2, 256)] {
        let object = load(text);
        let (kernel, start) = (object.kernel("k").unwrap(), object.symbol("k").unwrap().address);
        let Descriptor { vgprs, sgprs, lds_bytes, ref user_sgprs, .. } = kernel.descriptor;
        assert_eq!((object.version, kernel.entry - start), (version, header));
        assert_eq!((vgprs, sgprs, lds_bytes, &user_sgprs[..]), (12, 16, 640, &[UserSgpr::QueuePtr][..]));
    }
}

#[test]
fn the_target_is_the_callers_or_else_the_files() {
    let text = "s_endpgm\n.amd_amdgpu_isa \"amdgcn-mesa-mesa3d--gfx803\"";
    let object = load(text);
    assert_eq!((object.processor, object.os), (Processor::GFX803, Os::Mesa));
    let with = |name: &str| assemble(text, name.parse().ok(), None).and_then(|bytes| CodeObject::parse(&bytes, None));
    assert_eq!(with("gfx802").unwrap().processor.name, "gfx802");
    assert!(with("gfx700").unwrap_err().message.contains("the file is for gfx803"));
    assert!(assemble(text, None, "amdgcn--amdpal".parse().ok()).is_err());
    assert!(load(".amdgcn_target \"amdgcn-amd-amdhsa--gfx900:xnack+\"\ns_endpgm").xnack);
}

#[test]
fn errors_point_at_their_cause() {
    let block =
        |line: &str| format!("k: s_endpgm\n.amdhsa_kernel k\n.amdhsa_next_free_sgpr 1\n{line}\n.end_amdhsa_kernel");
    for (text, place, cause) in [
        ("s_nop 0\n  v_mov_b32 v0, v300 ; c", "v300", "no such register"),
        ("s_branch nowhere\ns_nop 0", "s_branch nowhere", "undefined symbol `nowhere`"),
        ("v_madak_f32 v0, x, v1, 0\nx = 9", "v_madak_f32 v0, x, v1, 0", "literal to itself"),
        ("s_branch 1f", "s_branch 1f", "undefined symbol `1f`"),
        ("s_branch far\n.zero 0x20000\nfar:", "s_branch far", "from -32768 to 32767"),
        ("a: s_nop 0\na: s_nop 0", "a:", "defined already"),
        ("a = b\nb = a\n.long a", "a", "defined by itself"),
        ("a: .long a * 2", "a * 2", "where a number is needed"),
        (".byte 1, 256", "256", "from -128 to 255"),
        (".long 1 / 0", "1 / 0", "division by zero"),
        (".rept n\n.endr", "n", "known at this line"),
        (".data\ns_nop 0", "s_nop 0", "not for code"),
        (".byte 1\ns_nop 0", "s_nop 0", "multiple of 4"),
        (".bss\n.long 1", "1", "only zeros"),
        (".word 1", ".word", "unsupported directive"),
        (".if 1\ns_nop 0", ".if 1", "no `.endif`"),
        (".macro m\ns_nop 0", ".macro m", "no `.endm`"),
        ("s_nop 0 /* a", "/*", "no end"),
        (".macro m r\ns_mov_b32 \\r, 0\n.endm\nm v0", "s_mov_b32 \\r, 0", "not `v0`"),
        (".include \"other.s\"", ".include \"other.s\"", "comes from no file"),
        (".amdgpu_metadata\na: 1\nb: c: d\n.end_amdgpu_metadata", "b: c: d", "not YAML"),
        (&block(""), ".end_amdhsa_kernel", "needs `.amdhsa_next_free_vgpr`"),
        (&block(".amdhsa_next_free_vgpr 257"), ".amdhsa_next_free_vgpr 257", "from 0 to 256"),
        (&block(".amdhsa_accum_offset 4"), ".amdhsa_accum_offset 4", "gfx900 has no"),
    ] {
        let error = assemble(text, None, None).expect_err(text);
        assert!(error.message.contains(cause), "{text}: {error}");
        assert_eq!(&text[error.span.unwrap().range()], place, "{text}");
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let chain: String = (0..600).map(|n| format!("a{n} = a{} + 1\n", n + 1)).collect();
    for text in [
        ".macro m\nm\n.endm\nm".into(),
        ".altmacro\n.macro n a\nn <a a a a>\n.endm\nn 1".into(),
        ".rept 1000000000000\ns_nop 0\n.endr".into(),
        ".rept 2\n.rept 2000000\ns_nop 0\n.endr\n.endr".into(),
        ".zero 1 << 40".into(),
        format!(".long {}1", "1+".repeat(60_000)),
        ".bss\n.fill 1 << 62, 8".into(),
        format!(".long {}1", "(-".repeat(100_000)),
        format!("{chain}a600 = 0\n.long a0"),
    ] {
        let error = assemble(&text, None, None).unwrap_err();
        assert!(error.message.contains("exceeds limit"), "{error}");
    }
}

#[test]
fn files_are_included_from_beside_the_source() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [("good.s", "\ns_nop 1\n.incbin \"words\", 4"), ("words", "skipkeep"), ("bad.s", "\n\nwrong")] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let assembled =
        |text| assemble_file(&folder.path().join("main.s"), text, &Default::default()).map(|done| done.object);
    let object = CodeObject::parse(&assembled(".include \"good.s\"").unwrap(), None).unwrap();
    assert_eq!(section(&object, ".text"), b"\x01\0\x80\xbfkeep");
    let line = object.line_at(object.kernels[0].entry).unwrap();
    assert!(line.file.ends_with("good.s") && line.line == 2, "{line:?}");
    let error = assembled("s_nop 0\n.include \"bad.s\"").unwrap_err();
    assert!(error.message.contains("bad.s:3: unknown instruction"), "{error}");
    assert_eq!(error.span.unwrap().start, 8);
}
