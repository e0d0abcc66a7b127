//! What a `Unit` says comes back from its code object.

use gcnsim_isa::*;
use gcnsim_object::address_map::IMAGE;
use gcnsim_object::*;

/// `sample(Processor::GFX900, os)` as the first release wrote it. Never write these again.
pub const STORED: [(Os, &[u8]); 2] =
    [(Os::Hsa, include_bytes!("data/note-1-hsa.o")), (Os::Bare, include_bytes!("data/note-1-bare.o"))];

fn sample_kernel(os: Os) -> Kernel {
    let parameter = |name: &str, kind, size, offset| Parameter {
        name: name.into(),
        type_name: String::new(),
        kind,
        size,
        place: Place::Offset(os.first_argument_offset() + offset),
    };
    Kernel {
        name: "main".into(),
        descriptor: Descriptor {
            lds_bytes: 260,
            scratch_bytes: 32,
            kernarg_bytes: 312,
            vgprs: 8,
            sgprs: 96,
            mode: mode::KERNEL_DEFAULT,
            user_sgprs: vec![UserSgpr::PrivateSegmentBuffer, UserSgpr::KernargSegmentPtr],
            user_sgpr_count: 6,
            group_id: [true, false, true],
            item_id_vgprs: 2,
            ..Descriptor::default()
        },
        parameters: Some(vec![
            parameter("out", ParameterKind::Global, 8, 0),
            parameter("n", ParameterKind::Value, 4, 8),
            parameter("0", ParameterKind::Local { align: 16 }, 4, 12),
        ]),
        lds_variables: vec![
            LdsVariable { name: "tile".into(), offset: 0, size: 256 },
            LdsVariable { name: "a \"flag\" é".into(), offset: 256, size: 4 },
        ],
        max_group_items: Some(128),
        required_group_size: Some([64, 2, 1]),
        ..Kernel::default()
    }
}

pub fn sample(cpu: Processor, os: Os) -> Unit {
    let instruction = |text| parse(cpu, text).unwrap();
    let plain = |text| Item::Instruction(instruction(text));
    let relocated = |text, target, part, addend| Item::Relocated(instruction(text), Reference { target, part, addend });
    let symbol = |name: &str| Target::Symbol(name.into());
    let body = vec![
        Item::Line { file: 0, line: 7 },
        Item::Comment("two\nlines".into()),
        plain("s_getpc_b64 s[8:9]"),
        relocated("s_add_u32 s8, s8, 0x100", symbol("s0"), Part::RelativeLow, 4),
        relocated("s_addc_u32 s9, s9, 0x100", symbol("s0"), Part::RelativeHigh, 12),
        Item::Label(Label(3)),
        Item::Line { file: 1, line: 20 },
        relocated("s_mov_b32 s10, 0x100", Target::Label(Label(3)), Part::Low, 0),
        relocated("s_mov_b32 s11, 0x100", symbol("a \"callee\""), Part::High, 0),
        relocated("s_mov_b32 s12, 0x100", symbol(SCRATCH_RSRC_SYMBOLS[1]), Part::Low, 0),
        Item::Branch(instruction("s_cbranch_scc1 0"), Label(3)),
        plain("s_endpgm"),
    ];
    let variable = |name: &str, writable, bytes: &[u8], pointers| Variable {
        name: name.into(),
        align: 8,
        writable,
        size: 40,
        bytes: bytes.into(),
        pointers,
    };
    Unit {
        files: vec!["a.cl".into(), "b c.h".into()],
        functions: vec![
            Function { name: "a \"callee\"".into(), entry: None, body: vec![plain("s_setpc_b64 s[30:31]")] },
            Function { name: "main".into(), entry: Some(sample_kernel(os)), body },
        ],
        variables: vec![
            variable("s0", false, &[1, 2, 3], Vec::new()),
            variable("zeros", true, &[], Vec::new()),
            variable("pointer", true, &[9], vec![Pointer { offset: 8, symbol: "s0".into(), addend: -2 }]),
        ],
        ..Unit::new(cpu, os)
    }
}

/// The kernel, less what depends on where it was loaded or on the format that held it.
pub fn portable(kernel: &Kernel) -> Kernel {
    Kernel { entry: 0, hidden: None, ..kernel.clone() }
}

pub fn assert_is_sample(object: &CodeObject, os: Os) {
    let address = |name| object.symbol(name).unwrap().address;
    let number = |at: u64, size: u64| {
        object.bytes(&(at..at + size)).iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
    };
    let (kernel, main) = (object.kernel("main").unwrap(), address("main"));
    assert_eq!((object.os, kernel.entry, main % 256), (os, main, 0));
    let mut expected = sample_kernel(os);
    // gfx908's descriptor gives a wavefront as many AGPRs as VGPRs. Outside HSA our own note has the count.
    expected.descriptor.agprs = if (object.processor, os) == (Processor::GFX908, Os::Hsa) { 8 } else { 0 };
    assert_eq!(portable(kernel), expected);
    assert_eq!((main + 4).wrapping_add(number(main + 16, 4) << 32 | number(main + 8, 4)), address("s0"));
    assert_eq!(number(main + 32, 4) << 32 | number(main + 24, 4), IMAGE + main + 20);
    assert_eq!(number(main + 40, 4), u64::from(gcnsim_object::scratch_descriptor(object.processor, 4)[1]));
    assert_eq!(number(main + 44, 2) as i16, -7);
    assert_eq!([number(address("s0"), 8), number(address("pointer"), 8)], [0x03_0201, 9]);
    assert_eq!(number(address("pointer") + 8, 8), IMAGE + address("s0") - 2);
    assert_eq!(object.section_at(address("zeros") + 39).unwrap().kind, SectionKind::Writable);
    let line = |pc| object.line_at(pc).map(|line| line.to_string());
    assert_eq!(
        [line(main - 4), line(main + 12), line(main + 20)],
        [None, Some("a.cl:7".into()), Some("b c.h:20".into())]
    );
}

pub const SYSTEMS: [Os; 4] = [Os::Hsa, Os::Mesa, Os::Bare, Os::Pal];

#[test]
fn an_object_loads_as_its_unit_on_every_target() {
    for (cpu, os) in Processor::all().flat_map(|cpu| SYSTEMS.map(|os| (cpu, os))) {
        let object = CodeObject::parse(&sample(cpu, os).to_object().unwrap(), None).unwrap();
        assert_eq!(object.processor, cpu);
        assert_is_sample(&object, os);
    }
}

#[test]
fn our_assembler_makes_the_same_program_of_the_text_and_of_the_listing() {
    let load = |text: &str| CodeObject::parse(&assemble(text, None, None).unwrap(), None).unwrap();
    for (cpu, os) in [Processor::GFX600, Processor::GFX900].into_iter().flat_map(|cpu| SYSTEMS.map(|os| (cpu, os))) {
        let object = load(&sample(cpu, os).to_text().unwrap());
        assert_is_sample(&object, os);
        assert!(object.listing().contains("\"s0\"@rel32@hi+12"), "{}", object.listing());
        assert_is_sample(&load(&object.listing()), os);
    }
}

#[test]
fn objects_with_a_note_of_version_1_open() {
    for (os, bytes) in STORED {
        assert_is_sample(&CodeObject::parse(bytes, None).unwrap(), os);
    }
}

#[test]
fn a_note_of_a_later_version_is_refused() {
    let mut bytes = STORED[0].1.to_vec();
    let at = bytes.windows(11).position(|window| window == b"\"version\":1").unwrap();
    bytes[at + 10] = b'2';
    assert!(CodeObject::parse(&bytes, None).unwrap_err().message.contains("made by a later gcnsim"));
}

fn unit_of(body: Vec<Item>) -> Unit {
    let function = Function { name: "long".into(), entry: Some(sample_kernel(Os::Hsa)), body };
    Unit { functions: vec![function], ..Unit::new(Processor::GFX900, Os::Hsa) }
}

/// Two branches that each cross 400 kB, one forwards and one backwards.
pub fn long_unit() -> Unit {
    let branch = |op, label| Item::Branch(Instruction::new(op), Label(label));
    let plain = |text| Item::Instruction(parse(Processor::GFX900, text).unwrap());
    let mut body = vec![branch(Op::SCbranchScc0, 1), Item::Label(Label(0)), plain("s_endpgm")];
    body.extend(std::iter::repeat_n(plain("s_mov_b32 s0, 0x1234"), 50_000));
    body.extend([Item::Label(Label(1)), plain("s_barrier"), branch(Op::SCbranchScc0, 0)]);
    unit_of(body)
}

#[test]
fn a_branch_out_of_reach_goes_by_way_of_others() {
    let object = CodeObject::parse(&long_unit().to_object().unwrap(), None).unwrap();
    // The instructions other than branches on the way from `pc` to the first `s_endpgm` or the end.
    let walk = |mut pc: u64, takes_conditional: bool| {
        let mut met = Vec::new();
        while pc < object.code[0].end && met.last() != Some(&Op::SEndpgm) {
            let (instruction, size) = decode(object.processor, &object.image[pc as usize..]).unwrap();
            let target = instruction.branch_target(pc);
            met.extend(target.is_none().then_some(instruction.op));
            pc = target.filter(|_| takes_conditional || instruction.op == Op::SBranch).unwrap_or(pc + size as u64);
        }
        met
    };
    assert_eq!(walk(0, true), [Op::SBarrier, Op::SEndpgm]);
    assert_eq!(walk(8, false), [vec![Op::SMovB32; 50_000], vec![Op::SBarrier]].concat());
}

#[test]
fn a_faulty_unit_is_refused_by_name() {
    let error = |unit: Unit| unit.to_object().unwrap_err().message;
    let lost = unit_of(vec![Item::Branch(Instruction::new(Op::SBranch), Label(5))]);
    assert_eq!(error(lost), "in `long`: label 5 is never placed");
    assert!(
        error(unit_of(vec![Item::Instruction(Instruction::new(Op::VAddF32))])).contains("cannot encode `v_add_f32")
    );
    let mut twice = unit_of(Vec::new());
    twice.variables.push(Variable { name: "long".into(), ..Variable::default() });
    assert!(error(twice).contains("`long` is empty or defined twice"));
}

#[test]
fn a_listing_has_labels_and_lines() {
    let listing = CodeObject::parse(STORED[0].1, None).unwrap().listing();
    for part in ["\nmain:\n", "\n.L114:\n", "s_cbranch_scc1 .L114", "\"s0\"@rel32@lo+4", "; b c.h:20", ".quad \"s0\"-2"]
    {
        assert!(listing.contains(part), "no {part} in {listing}");
    }
}

#[test]
fn a_listing_goes_on_past_a_word_that_is_no_instruction() {
    let words = [0xffff_ffff_u32, 0xbf81_0000, 0xbe80_00ff].map(u32::to_le_bytes).concat();
    let object = CodeObject::fragment(Processor::GFX900, &words).unwrap();
    let texts: Vec<_> = object.instructions().into_iter().map(|listed| listed.text).collect();
    assert_eq!(texts, [".long 0xffffffff", "s_endpgm", ".long 0xbe8000ff"]);
    assert!(object.listing().contains("0x0008: cannot decode"));
}
