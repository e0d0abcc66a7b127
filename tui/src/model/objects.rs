//! The source's variables as one lane sees them: finding one by name, reading it, and showing it in its type.

use gcnsim_isa::{Minifloat, WAVE_LANES};
use gcnsim_object::SymbolKind;
use gcnsim_object::address_map::{PRIVATE_APERTURE, SHARED_APERTURE};
use gcnsim_object::debug::{Home, Piece, PointerSpace, TypeKind, Variable, source_name};

use super::place::register_values;
use super::run_state::WaveId;
use super::scope::Scope;

/// How many numbers of an aggregate are shown.
const MAX_SHOWN: usize = 200;
/// Of a variable that is gathered from pieces.
const MAX_GATHERED_BYTES: u64 = 4096;
const MAX_NESTING: usize = 16;

#[derive(Clone, Debug)]
pub struct Object {
    pub ty: usize,
    pub at: Location,
}

#[derive(Clone, Debug)]
pub enum Location {
    Memory(PointerSpace, u64),
    /// From registers and constants. What is not there is absent for this reason.
    Gathered(Vec<Option<u8>>, Absence),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Absence {
    OptimizedOut,
    /// Its registers are in use by the lanes that are on.
    LaneIsOff,
    Unwritten,
    Outside,
}

impl Absence {
    pub fn words(self) -> &'static str {
        ["optimized out", "in a lane that is off", "not written yet", "outside memory"][self as usize]
    }
}

impl Object {
    pub fn is_in_lds(&self) -> bool {
        matches!(self.at, Location::Memory(PointerSpace::Lds, _))
    }
}

impl Location {
    /// A flat address may be in LDS or private memory.
    pub fn of_pointer(space: PointerSpace, address: u64) -> Location {
        match address >> 32 << 32 {
            SHARED_APERTURE => Location::Memory(PointerSpace::Lds, address - SHARED_APERTURE),
            PRIVATE_APERTURE => Location::Memory(PointerSpace::Private, address - PRIVATE_APERTURE),
            _ => Location::Memory(space, address),
        }
    }

    pub fn plus(&self, bytes: u64) -> Location {
        match self {
            Location::Memory(space, address) => Location::Memory(*space, address.wrapping_add(bytes)),
            Location::Gathered(all, absence) => {
                Location::Gathered(all.get(bytes as usize..).unwrap_or_default().into(), *absence)
            }
        }
    }
}

impl<'a> Scope<'a> {
    /// Those of the function at the pc, the innermost first.
    pub fn locals(&self) -> Vec<&'a Variable> {
        let info = &self.names.info;
        let line = self.machine.program().object().line_at(self.wave.pc()).map(|source| source.line);
        let scopes = info.frames(self.wave.pc()).into_iter().next().map(|frame| frame.scopes).unwrap_or_default();
        let all = scopes.into_iter().flat_map(|scope| info.variables.iter().filter(move |it| it.scope == Some(scope)));
        // A slot has no value before its declaration.
        let is_early = |variable: &Variable| {
            let is_slot = matches!(variable.pieces_at(self.wave.pc()), [Piece { home: Home::Frame(..), .. }]);
            is_slot && variable.argument.is_none() && line.is_some_and(|line| line < variable.line)
        };
        all.filter(|variable| !variable.name.is_empty() && !is_early(variable)).collect()
    }

    /// The variables in LDS and global memory.
    pub fn statics(&self) -> impl Iterator<Item = (&'a Variable, Object)> {
        self.names.info.variables.iter().filter_map(|variable| Some((variable, self.static_object(variable)?)))
    }

    pub fn variable(&self, name: &str) -> Option<Object> {
        let local =
            self.locals().into_iter().find(|variable| variable.name == name).map(|variable| self.object(variable));
        let mut named = self.names.info.variables.iter().filter(|variable| variable.name == name);
        local.or_else(|| named.find_map(|variable| self.static_object(variable)))
    }

    /// No DWARF says where LDS has a variable, so it is found by its name and size.
    fn static_object(&self, variable: &Variable) -> Option<Object> {
        if !variable.may_be_static {
            return None;
        }
        let bytes = self.names.info.types[variable.ty].bytes;
        let is_it = |name: &str| name.contains(&variable.name) && source_name(name) == variable.name;
        let regions = self.machine.prepared().lds_regions.iter().filter(|region| is_it(&region.name));
        let in_lds =
            regions.map(|region| (region.size.into(), Location::Memory(PointerSpace::Lds, region.offset.into())));
        let object = self.machine.program().object();
        let symbols = object.symbols.iter().filter(|symbol| symbol.kind == SymbolKind::Object && is_it(&symbol.name));
        let mut all =
            in_lds.chain(symbols.map(|it| (it.size, Location::Memory(PointerSpace::Flat, object.base + it.address))));
        let (size, at) = all.next().filter(|_| all.next().is_none())?;
        let is_unsized = matches!(self.names.info.types[variable.ty].kind, TypeKind::Array { count: 0, .. });
        (size == bytes || is_unsized).then_some(Object { ty: variable.ty, at })
    }

    pub fn object(&self, variable: &Variable) -> Object {
        if let Some(object) = self.static_object(variable).filter(|_| variable.pieces_at(self.wave.pc()).is_empty()) {
            return object;
        }
        let ty = variable.ty;
        let size = self.names.info.types[ty].bytes;
        let is_on = |exec: u64| (exec >> self.lane) & 1 == 1;
        let is_in_call = self.state.calls(WaveId::of(self.wave)).last().is_none_or(|call| is_on(call.exec));
        let pieces = variable.pieces_at(self.wave.pc());
        if let &[Piece { offset: 0, bytes, home: Home::Frame(base, offset) }] = pieces
            && u64::from(bytes) == size
            && is_in_call
            && let Some(address) = self.frame_address(base, offset)
        {
            return Object { ty, at: Location::Memory(PointerSpace::Private, address) };
        } else if !is_on(self.wave.exec()) {
            return Object { ty, at: Location::Gathered(Vec::new(), Absence::LaneIsOff) };
        }
        let mut gathered = vec![None; size.min(MAX_GATHERED_BYTES) as usize];
        for piece in pieces {
            let byte = |index: u64| match piece.home {
                Home::Constant(bits) => bits.checked_shr(8 * index as u32),
                Home::Register(register, addend) => {
                    self.dword(register)?.wrapping_add_signed(addend).checked_shr(8 * index as u32)
                }
                Home::Frame(base, offset) => self
                    .load(&Location::Memory(PointerSpace::Private, self.frame_address(base, offset)?).plus(index), 1)
                    .ok(),
            };
            let slots = gathered.iter_mut().skip(piece.offset as usize).zip(0..piece.bytes.into());
            slots.for_each(|(slot, index)| *slot = byte(index).map(|bits| bits as u8));
        }
        Object { ty, at: Location::Gathered(gathered, Absence::OptimizedOut) }
    }

    fn dword(&self, register: gcnsim_isa::Register) -> Option<u64> {
        Some(register_values(self.machine.program().processor(), self.wave, register, Some(self.lane)).ok()?[0])
    }

    /// A stack pointer counts the bytes of all lanes, unless scratch instructions use it.
    fn frame_address(&self, base: Option<gcnsim_isa::Register>, offset: i64) -> Option<u64> {
        let is_per_lane = self.machine.program().processor().has(gcnsim_isa::Features::ARCHITECTED_FLAT_SCRATCH);
        let start = base.map_or(Some(0), |base| self.dword(base))?;
        (start / if is_per_lane { 1 } else { WAVE_LANES as u64 }).checked_add_signed(offset)
    }

    /// Up to 8 bytes, as a little-endian number.
    pub fn load(&self, at: &Location, bytes: u64) -> Result<u64, Absence> {
        let byte = |index: u64| match *at {
            Location::Gathered(ref all, absence) => all.get(index as usize).copied().flatten().ok_or(absence),
            Location::Memory(space, start) => {
                let address = start.wrapping_add(index);
                match space {
                    PointerSpace::Flat => self.machine.memory().load(address, 1).map(|bits| bits as u8),
                    PointerSpace::Lds => self
                        .state
                        .group(self.wave.group())
                        .and_then(|group| group.lds.bytes().get(address as usize))
                        .copied(),
                    PointerSpace::Private => {
                        let word = (address as usize / 4)
                            .checked_mul(WAVE_LANES)
                            .and_then(|row| self.wave.scratch().get(row + self.lane));
                        return word.map(|word| (word >> (address % 4 * 8)) as u8).ok_or(Absence::Unwritten);
                    }
                }
                .ok_or(Absence::Outside)
            }
        };
        (0..bytes.min(8)).rev().try_fold(0, |value, index| Ok((value << 8) | u64::from(byte(index)?)))
    }

    pub fn show(&self, object: &Object) -> String {
        self.show_within(object, &mut { MAX_SHOWN }, 0)
    }

    fn show_within(&self, Object { ty, at }: &Object, room: &mut usize, depth: usize) -> String {
        let types = &self.names.info.types;
        let mut braced = |parts: &mut dyn Iterator<Item = (String, Object)>| {
            let mut shown = Vec::new();
            for (label, part) in parts {
                if *room == 0 || depth == MAX_NESTING {
                    shown.push("...".into());
                    break;
                }
                *room -= 1;
                shown.push(label + &self.show_within(&part, room, depth + 1));
            }
            format!("{{{}}}", shown.join(", "))
        };
        match types[*ty].kind {
            _ if let Location::Gathered(all, absence) = at
                && all.iter().take(types[*ty].bytes as usize).all(Option::is_none) =>
            {
                format!("<{}>", absence.words())
            }
            TypeKind::Array { element, count, .. } => {
                braced(&mut (0..if count == 0 { u64::MAX } else { count }).map(|index| {
                    (String::new(), Object { ty: element, at: at.plus(index.wrapping_mul(types[element].bytes)) })
                }))
            }
            TypeKind::Struct(ref members) => braced(&mut members.iter().map(|member| {
                let label = if member.name.is_empty() { String::new() } else { format!("{} = ", member.name) };
                (label, Object { ty: member.ty, at: at.plus(member.offset) })
            })),
            TypeKind::Opaque => "<of an unknown type>".into(),
            ref kind => match self.load(at, types[*ty].bytes) {
                Ok(bits) => scalar_text(kind, types[*ty].bytes, bits),
                Err(absence) => format!("<{}>", absence.words()),
            },
        }
    }
}

pub fn signed(bytes: u64, bits: u64) -> i64 {
    (bits as i64) << (64 - 8 * bytes) >> (64 - 8 * bytes)
}

pub fn float(kind: &TypeKind, bytes: u64, bits: u64) -> f64 {
    match (kind, bytes) {
        (TypeKind::Bfloat, _) => Minifloat::BF16.decode(bits as u32),
        (_, 2) => half::f16::from_bits(bits as u16).into(),
        (_, 4) => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

fn scalar_text(kind: &TypeKind, bytes: u64, bits: u64) -> String {
    match kind {
        TypeKind::Signed => signed(bytes, bits).to_string(),
        TypeKind::Bool => (bits & 1 == 1).to_string(),
        TypeKind::Float if bytes == 8 => format!("{:?}", f64::from_bits(bits)),
        TypeKind::Float | TypeKind::Bfloat => format!("{:?}", float(kind, bytes, bits) as f32),
        TypeKind::Pointer { .. } => format!("{bits:#x}"),
        _ => bits.to_string(),
    }
}
