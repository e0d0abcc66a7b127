//! The modifiers that follow an instruction's operands, such as `glc` and `offset:4`, both ways.

use std::fmt::{self, Formatter};

use super::{Reader, swizzle, within};
use crate::{Diagnostic, Dpp, DppControl, Encoding, Flags, Format, Generation, Immediate, Instruction, Omod, Op};
use crate::{Element, Features, MatrixKind, Modifiers, Processor, Result, Sdwa, Select, Traits, Unused};

/// In the order of printing. The offset comes after the first three, and `op_sel` after the fourth.
const FLAGS: [(&str, Flags); 21] = [
    ("idxen", Flags::IDXEN),
    ("offen", Flags::OFFEN),
    ("addr64", Flags::ADDR64),
    ("high", Flags::HIGH),
    ("clamp", Flags::CLAMP),
    ("done", Flags::DONE),
    ("compr", Flags::COMPR),
    ("vm", Flags::VM),
    ("unorm", Flags::UNORM),
    ("glc", Flags::GLC),
    ("slc", Flags::SLC),
    ("scc", Flags::SCC),
    ("lds", Flags::LDS),
    ("r128", Flags::R128),
    ("a16", Flags::A16),
    ("tfe", Flags::TFE),
    ("lwe", Flags::LWE),
    ("da", Flags::DA),
    ("d16", Flags::D16),
    ("gds", Flags::GDS),
    ("nv", Flags::NV),
];
/// From gfx942 on, but for scalar memory.
const SCOPE_FLAGS: [(&str, Flags); 3] = [("sc0", Flags::GLC), ("nt", Flags::SLC), ("sc1", Flags::SCC)];
const SELECTS: [&str; 7] = ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];
const UNUSED: [&str; 3] = ["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"];
const MULTIPLIERS: [(&str, i64, Omod); 5] = [
    ("mul", 2, Omod::Mul2),
    ("mul", 4, Omod::Mul4),
    ("div", 2, Omod::Div2),
    ("mul", 1, Omod::None),
    ("div", 1, Omod::None),
];
/// After `BUF_DATA_FORMAT_` and `BUF_NUM_FORMAT_`.
#[rustfmt::skip]
const DATA_FORMATS: [&str; 16] = [
    "INVALID", "8", "16", "8_8", "32", "16_16", "10_11_11", "11_11_10", "10_10_10_2", "2_10_10_10", "8_8_8_8",
    "32_32", "16_16_16_16", "32_32_32", "32_32_32_32", "RESERVED_15",
];
pub(super) const DEFAULT_DATA_FORMAT: u8 = 1;

fn flag_name(cpu: Processor, op: Op, (name, flag): (&'static str, Flags)) -> &'static str {
    let names_scopes = cpu.has(Features::GFX940_INSTS) && op.info().format() != Format::Smem;
    SCOPE_FLAGS.iter().find(|known| names_scopes && known.1 == flag).map_or(name, |known| known.0)
}

fn number_formats(cpu: Processor) -> [&'static str; 8] {
    let seventh = if cpu.generation < Generation::Gfx8 { "SNORM_OGL" } else { "RESERVED_6" };
    ["UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", seventh, "FLOAT"]
}

/// A control's name, and its number if it has one.
fn dpp_name(control: DppControl) -> (&'static str, Option<u8>) {
    match control {
        DppControl::QuadPerm(lanes) => ("quad_perm", Some(lanes)),
        DppControl::RowShl(lanes) => ("row_shl", Some(lanes)),
        DppControl::RowShr(lanes) => ("row_shr", Some(lanes)),
        DppControl::RowRor(lanes) => ("row_ror", Some(lanes)),
        DppControl::WaveShl => ("wave_shl", Some(1)),
        DppControl::WaveRol => ("wave_rol", Some(1)),
        DppControl::WaveShr => ("wave_shr", Some(1)),
        DppControl::WaveRor => ("wave_ror", Some(1)),
        DppControl::RowMirror => ("row_mirror", None),
        DppControl::RowHalfMirror => ("row_half_mirror", None),
        DppControl::RowBcast15 => ("row_bcast", Some(15)),
        DppControl::RowBcast31 => ("row_bcast", Some(31)),
        DppControl::RowNewBcast(lane) => ("row_newbcast", Some(lane)),
    }
}

fn row_and_wave_controls() -> impl Iterator<Item = DppControl> {
    (0x100..0x160).filter_map(DppControl::from_bits)
}

/// Whether the word is a modifier that takes no value.
pub(super) fn is_flag(cpu: Processor, word: &str) -> bool {
    let scopes = if cpu.has(Features::GFX940_INSTS) { &SCOPE_FLAGS[..] } else { &[] };
    FLAGS.iter().chain(scopes).any(|&(name, _)| name == word)
        || matches!(word, "row_mirror" | "row_half_mirror" | "noglc" | "noslc")
}

/// The bits that a list such as `op_sel:[0,1,0]` sets, in order: one a source, and in VOP3 the destination's.
fn listed_bits(op: Op) -> impl Iterator<Item = usize> + Clone {
    let row = op.info();
    match row.matrix {
        // The two scales, and an entry that means nothing.
        Some(_) => (3..6).chain(None),
        None => (0..if op.writes_byte() { 3 } else { row.source_count() }).chain(op.lists_op_sel().then_some(3)),
    }
}

pub(super) fn print(f: &mut Formatter, cpu: Processor, instruction: &Instruction) -> fmt::Result {
    let row = instruction.info();
    let modifiers = instruction.modifiers;
    let flags = |f: &mut Formatter, names: &[(&'static str, Flags)], shown: Flags| {
        let mut shown = names.iter().filter(|(_, flag)| shown.contains(*flag));
        shown.try_for_each(|&flag| write!(f, " {}", flag_name(cpu, instruction.op, flag)))
    };
    if row.format() == Format::Mtbuf {
        let data = match modifiers.dfmt {
            DEFAULT_DATA_FORMAT => None,
            dfmt => DATA_FORMATS.get(usize::from(dfmt)),
        };
        let number = match modifiers.nfmt {
            0 => None,
            nfmt => number_formats(cpu).get(usize::from(nfmt)).copied(),
        };
        let names = data.map(|name| format!("BUF_DATA_FORMAT_{name}")).into_iter();
        let names: Vec<_> = names.chain(number.map(|name| format!("BUF_NUM_FORMAT_{name}"))).collect();
        if !names.is_empty() {
            write!(f, " format:[{}]", names.join(","))?;
        }
    }
    flags(f, &FLAGS[..4], modifiers.flags)?;
    print_offset(f, cpu, instruction)?;
    if modifiers.dmask != 0 {
        write!(f, " dmask:{:#x}", modifiers.dmask)?;
    }
    if row.is(Traits::TRUTH_TABLE) {
        match instruction.imm {
            0 => {}
            table @ ..=10 => write!(f, " bitop3:{table}")?,
            table => write!(f, " bitop3:{table:#x}")?,
        }
    }
    print_lists(f, instruction)?;
    print_broadcasts(f, cpu, instruction)?;
    for (name, flag) in [("bound_ctrl", Flags::BOUND_CTRL), ("fi", Flags::FETCH_INACTIVE)] {
        if instruction.has(flag) {
            write!(f, " {name}:1")?;
        }
    }
    let implied = if row.is(Traits::LDS_ONLY) { Flags::LDS } else { Flags::empty() };
    let early = if instruction.op == Op::BufferStoreLdsDword { Flags::LDS } else { Flags::empty() };
    flags(f, &FLAGS[4..], modifiers.flags & early)?;
    flags(f, &FLAGS[4..], modifiers.flags - early - implied)?;
    if let Some((name, factor, _)) = MULTIPLIERS[..3].iter().find(|known| known.2 == modifiers.omod) {
        write!(f, " {name}:{factor}")?;
    }
    match instruction.encoding {
        Encoding::Sdwa(sdwa) => {
            if instruction.op.has_dst_sel() {
                write!(f, " dst_sel:{} dst_unused:{}", SELECTS[sdwa.dst as usize], UNUSED[sdwa.unused as usize])?;
            }
            let mut sources = sdwa.src.into_iter().enumerate().take(row.source_count());
            sources.try_for_each(|(index, select)| write!(f, " src{index}_sel:{}", SELECTS[select as usize]))
        }
        Encoding::Dpp(dpp) => {
            match (dpp.control, dpp_name(dpp.control)) {
                (DppControl::QuadPerm(lanes), (name, _)) => write!(f, " {name}:[{}]", swizzle::quad_lanes(lanes)),
                (_, (name, Some(number))) => write!(f, " {name}:{number}"),
                (_, (name, None)) => write!(f, " {name}"),
            }?;
            write!(f, " row_mask:{:#x} bank_mask:{:#x}", dpp.row_mask, dpp.bank_mask)?;
            f.write_str(if dpp.bound_ctrl { " bound_ctrl:1" } else { "" })
        }
        _ => Ok(()),
    }
}

fn print_offset(f: &mut Formatter, cpu: Processor, instruction: &Instruction) -> fmt::Result {
    let row = instruction.info();
    let imm = instruction.imm;
    match row.immediate {
        _ if imm == 0 || row.format() == Format::Smem => Ok(()),
        Immediate::OffsetPair => {
            let mut offsets = instruction.offsets().into_iter().enumerate().filter(|&(_, offset)| offset != 0);
            offsets.try_for_each(|(index, offset)| write!(f, " offset{index}:{offset}"))
        }
        Immediate::Swizzle if let Some(name) = swizzle::name(cpu, imm) => write!(f, " offset:swizzle({name})"),
        Immediate::Swizzle | Immediate::Offset => write!(f, " offset:{imm}"),
        _ => Ok(()),
    }
}

/// Whether `blgp` is written as the list `neg`.
fn negates_matrices(cpu: Processor, op: Op) -> bool {
    cpu.has(Features::GFX940_INSTS) && op.info().matrix.is_some_and(|matrix| matrix.a == Element::F64)
}

fn print_broadcasts(f: &mut Formatter, cpu: Processor, instruction: &Instruction) -> fmt::Result {
    let Modifiers { cbsz, abid, blgp, .. } = instruction.modifiers;
    let mut fields = [("cbsz", cbsz), ("abid", abid), ("blgp", blgp)].into_iter().filter(|field| field.1 != 0);
    fields.try_for_each(|(name, value)| match name {
        "blgp" if negates_matrices(cpu, instruction.op) => {
            write!(f, " neg:[{},{},{}]", value & 1, (value >> 1) & 1, value >> 2)
        }
        _ => write!(f, " {name}:{value}"),
    })
}

fn print_lists(f: &mut Formatter, instruction: &Instruction) -> fmt::Result {
    let op = instruction.op;
    let modifiers = instruction.modifiers;
    let is_scaled = op.info().matrix.is_some_and(|matrix| matrix.kind == MatrixKind::Scaled);
    let lists = [
        ("op_sel", modifiers.op_sel, 0),
        ("op_sel_hi", modifiers.op_sel_hi, if is_scaled { u8::MAX } else { Instruction::new(op).modifiers.op_sel_hi }),
        ("neg_lo", if op.is_packed() { modifiers.neg } else { 0 }, 0),
        ("neg_hi", modifiers.neg_hi, 0),
    ];
    lists.into_iter().filter(|(_, mask, usual)| mask != usual).try_for_each(|(name, mask, _)| {
        let bits: Vec<_> = listed_bits(op).map(|bit| ((mask >> bit) & 1).to_string()).collect();
        write!(f, " {name}:[{}]", bits.join(","))
    })
}

/// An instruction's modifiers, as they are read.
pub(super) struct Named {
    /// Has no operands yet.
    pub instruction: Instruction,
    pub offset: Option<i64>,
    pub sdwa: Option<Sdwa>,
    pub dpp: Option<Dpp>,
    pub dpp_control: Option<DppControl>,
}

impl Named {
    fn dpp(&mut self) -> &mut Dpp {
        self.dpp.get_or_insert(DppControl::RowMirror.into())
    }
}

impl Reader<'_, '_> {
    /// Reads the modifier that comes next.
    pub(super) fn named_modifier(&mut self, cpu: Processor, named: &mut Named) -> Result<()> {
        let start = self.at();
        let name = self.word();
        let has_value = self.eat(":");
        let op = named.instruction.op;
        let kind = named.instruction.info().immediate;
        let offsets = named.instruction.offsets();
        let modifiers = &mut named.instruction.modifiers;
        match name {
            _ if !has_value && let Some(&(_, flag)) = FLAGS.iter().find(|&&flag| flag_name(cpu, op, flag) == name) => {
                modifiers.flags |= flag
            }
            "noglc" | "noslc" if !has_value && op.info().access.is_some() => {}
            "offset" if kind == Immediate::Swizzle && self.eat_call("swizzle") => {
                named.offset = Some(self.swizzle(cpu)?.into())
            }
            "offset" if matches!(kind, Immediate::Offset | Immediate::Swizzle) => named.offset = Some(self.integer()?),
            "offset0" | "offset1" if kind == Immediate::OffsetPair => {
                let offset = self.integer_in(0..=255, name)? as u8;
                let [first, second] = if name == "offset0" { [offset, offsets[1]] } else { [offsets[0], offset] };
                named.instruction = named.instruction.with_offsets(first, second);
            }
            "bitop3" if op.info().is(Traits::TRUTH_TABLE) => {
                named.instruction.imm = self.integer_in(0..=255, name)? as i32
            }
            "cbsz" => modifiers.cbsz = self.integer_in(0..=7, name)? as u8,
            "abid" => modifiers.abid = self.nibble(name)?,
            "blgp" if !negates_matrices(cpu, op) => modifiers.blgp = self.integer_in(0..=7, name)? as u8,
            "neg" if negates_matrices(cpu, op) => {
                let signs = self.list(1)?;
                within(signs.len() as i64, 1..=3, "the number of entries")?;
                modifiers.blgp = signs.into_iter().rfold(0, |bits, sign| (bits << 1) | sign);
            }
            "fi" | "bound_ctrl" if op.info().is(Traits::SWAPS) => {
                let flag = if name == "fi" { Flags::FETCH_INACTIVE } else { Flags::BOUND_CTRL };
                // As in DPP, both values set `bound_ctrl`.
                modifiers.flags.set(flag, self.integer_in(0..=1, name)? == 1 || flag == Flags::BOUND_CTRL);
            }
            "dmask" => modifiers.dmask = self.nibble(name)?,
            "dfmt" => modifiers.dfmt = self.nibble(name)?,
            "nfmt" => modifiers.nfmt = self.integer_in(0..=7, name)? as u8,
            "format" => (modifiers.dfmt, modifiers.nfmt) = self.buffer_format(cpu)?,
            "op_sel" => modifiers.op_sel = self.bit_list(op)?,
            "op_sel_hi" => modifiers.op_sel_hi = self.bit_list(op)?,
            "neg_lo" if op.is_packed() => modifiers.neg = self.bit_list(op)?,
            "neg_hi" => modifiers.neg_hi = self.bit_list(op)?,
            "mul" | "div" => {
                let factor = self.integer()?;
                let known = MULTIPLIERS.iter().find(|known| (known.0, known.1) == (name, factor));
                let error = || Diagnostic::at(self.since(start), "the multipliers are mul:2, mul:4 and div:2");
                modifiers.omod = known.ok_or_else(error)?.2;
            }
            "dst_sel" => named.sdwa.get_or_insert_default().dst = Select::ALL[self.one_of(&SELECTS)?],
            "dst_unused" => named.sdwa.get_or_insert_default().unused = Unused::ALL[self.one_of(&UNUSED)?],
            "src0_sel" => named.sdwa.get_or_insert_default().src[0] = Select::ALL[self.one_of(&SELECTS)?],
            "src1_sel" => named.sdwa.get_or_insert_default().src[1] = Select::ALL[self.one_of(&SELECTS)?],
            "row_mask" => named.dpp().row_mask = self.nibble(name)?,
            "bank_mask" => named.dpp().bank_mask = self.nibble(name)?,
            // Both values set the bit.
            "bound_ctrl" => named.dpp().bound_ctrl = self.integer_in(0..=1, name).map(|_| true)?,
            _ if name == "quad_perm" || row_and_wave_controls().any(|control| dpp_name(control).0 == name) => {
                let control = self.dpp_control(name, has_value).map_err(|error| error.or_at(self.since(start)))?;
                if named.dpp_control.replace(control).is_some() {
                    return Err(Diagnostic::at(self.since(start), "an instruction has one DPP control"));
                }
                named.dpp().control = control;
            }
            _ => {
                let message = format!("`{}` has no modifier `{name}`", op.mnemonic(cpu));
                return Err(Diagnostic::at(start..start + name.len(), message));
            }
        }
        Ok(())
    }

    fn nibble(&mut self, name: &str) -> Result<u8> {
        self.integer_in(0..=15, name).map(|value| value as u8)
    }

    fn list(&mut self, most: i64) -> Result<Vec<u8>> {
        self.expect("[")?;
        let mut values = Vec::new();
        while values.is_empty() || self.eat(",") {
            values.push(self.integer_in(0..=most, "each entry")? as u8);
        }
        self.expect("]").map(|()| values)
    }

    fn bit_list(&mut self, op: Op) -> Result<u8> {
        let start = self.at();
        let values = self.list(1)?;
        let bits = listed_bits(op);
        let room = bits.clone().count();
        // LLVM drops the entries that a packed operation has no source for.
        let has_stray = values.iter().skip(room).any(|&value| value != 0) && op.info().format() != Format::Vop3p;
        if values.len() > 4 || has_stray {
            return Err(Diagnostic::at(self.since(start), format!("the list has room for {room} entries")));
        }
        Ok(values.into_iter().zip(bits).map(|(value, bit)| value << bit).sum())
    }

    fn dpp_control(&mut self, name: &str, has_value: bool) -> Result<DppControl> {
        if name == "quad_perm" {
            let lanes = self.list(3)?;
            within(lanes.len() as i64, 4..=4, "the number of lanes")?;
            return Ok(DppControl::QuadPerm(lanes.into_iter().rfold(0, |bits, lane| (bits << 2) | lane)));
        }
        let number = has_value.then(|| self.integer_in(0..=255, name)).transpose()?.map(|number| number as u8);
        let control = row_and_wave_controls().find(|&control| dpp_name(control) == (name, number));
        control.ok_or_else(|| {
            let rule = "rows move by 1 to 15 lanes and the wavefront by 1; row_bcast takes 15 or 31";
            Diagnostic::new(format!("`{name}` cannot take this number")).help(rule)
        })
    }

    fn buffer_format(&mut self, cpu: Processor) -> Result<(u8, u8)> {
        if !self.eat("[") {
            return self.integer_in(0..=127, "a format").map(|both| (both as u8 & 15, both as u8 >> 4));
        }
        let mut data = DEFAULT_DATA_FORMAT;
        let mut number = 0;
        loop {
            if self.eat("BUF_DATA_FORMAT_") {
                data = self.one_of(&DATA_FORMATS)? as u8;
            } else if self.eat("BUF_NUM_FORMAT_") {
                number = self.one_of(&number_formats(cpu))? as u8;
            } else {
                return Err(self.expected("a name that starts with BUF_DATA_FORMAT_ or BUF_NUM_FORMAT_"));
            }
            if !self.eat(",") {
                return self.expect("]").map(|()| (data, number));
            }
        }
    }
}
