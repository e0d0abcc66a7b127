//! What the names in a user's expression mean.

use gcnsim_isa::expr::{Expr, Name};
use gcnsim_isa::{Diagnostic, Register, Result, WAVE_LANES};
use gcnsim_launch::{Argument, BufferId};
use gcnsim_object::SymbolKind;
use gcnsim_object::address_map::IMAGE;
use gcnsim_object::debug::{PointerSpace, source_name};
use gcnsim_sim::{Machine, Wave, lanes_of};

use super::evaluate::Value;
use super::names::Names;
use super::objects::{Location, Object};
use super::place::Place;
use super::run_state::{RunState, WaveId};

const WORDS: [&str; 12] = ["pc", "exec", "vcc", "scc", "m0", "lds", "mem", "lane", "wave", "group", "steps", "time"];

/// One lane of one wavefront, at one time.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub machine: &'a Machine<'a>,
    pub state: &'a RunState,
    pub wave: &'a Wave,
    pub lane: usize,
    pub names: &'a Names,
}

/// A name that stands for an address, and with an index for an element from there on.
#[derive(Clone, Copy)]
enum Array {
    Lds(u32),
    /// With the bytes of an element.
    Memory(u64, u8),
}

impl Scope<'_> {
    pub fn value(&self, expr: &Expr) -> Result<u64> {
        self.integer(expr).map(|value| value as u64)
    }

    pub(super) fn is_own_name(&self, name: &str) -> bool {
        WORDS.contains(&name) || name.parse::<Register>().is_ok()
    }

    /// A condition that depends on the lane holds if it does for any active one, which this gives.
    pub fn satisfying_lane(&self, condition: &Expr) -> Result<Option<usize>> {
        let varies = |name: &str| name == "lane" || name.parse::<Register>().is_ok_and(Register::is_vector);
        let is_varying = condition.names().iter().any(|(name, span)| varies(name) && span.len() == name.len())
            || self.names_the_source(condition);
        for lane in lanes_of(if is_varying { self.wave.exec() } else { 1 << self.lane }) {
            if (Scope { lane, ..*self }).holds(condition)? {
                return Ok(Some(lane));
            }
        }
        Ok(None)
    }

    /// Refuses a name that means nothing at any of `pcs`, even where evaluation would skip it.
    pub fn check_names(&self, expr: &Expr, pcs: &[u64]) -> Result<()> {
        let info = &self.names.info;
        let scopes: Vec<usize> =
            pcs.iter().filter_map(|&pc| info.frames(pc).into_iter().next()).flat_map(|it| it.scopes).collect();
        let is_local = |name: &str| {
            info.variables.iter().any(|it| it.name == name && it.scope.is_some_and(|scope| scopes.contains(&scope)))
        };
        let is_known = |name: &str| {
            self.is_own_name(name)
                || is_local(name.trim_start_matches("::"))
                || self.source_variable(name).is_some()
                || self.lookup(Name { name, index: None }).is_ok()
        };
        expr.names().into_iter().find(|(name, _)| !is_known(name)).map_or(Ok(()), |(name, _)| Err(self.unknown(name)))
    }

    /// The place that the text names, if it is a place and not a computation.
    pub fn place(&self, text: &str) -> Result<Option<Place>> {
        if text.parse::<Register>().is_ok() {
            return self.named_place(Name { name: text, index: None });
        }
        let expr = Expr::parse(text)?;
        if let Ok(Value::Object(Object { ty, at })) = self.evaluate(&expr) {
            let bytes = Some(self.names.info.types[ty].bytes).filter(|bytes| (1..=8).contains(bytes));
            return Ok(bytes.and_then(|bytes| match at {
                Location::Memory(PointerSpace::Flat, address) => Some(Place::Memory(address, bytes as u8)),
                Location::Memory(PointerSpace::Lds, address) => {
                    Some(Place::Lds { group: self.wave.group(), address: address.try_into().ok()?, bytes: bytes as u8 })
                }
                _ => None,
            }));
        }
        let Some((name, _)) = expr.names().into_iter().next().filter(|(_, span)| *span == (0..text.len())) else {
            return Ok(None);
        };
        let inner = text[name.len()..].trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        let index = inner.map(|inner| self.subscript(name, &Expr::parse(inner)?)).transpose()?;
        self.named_place(Name { name, index })
    }

    fn named_place(&self, Name { name, index }: Name) -> Result<Option<Place>> {
        let wave = WaveId::of(self.wave);
        let refuse = |message: String| Err(Diagnostic::new(message));
        let lds = |address: i64| match u32::try_from(address) {
            Ok(address) => Ok(Some(Place::Lds { group: wave.group, address, bytes: 4 })),
            Err(_) => refuse(format!("{address} is no LDS address")),
        };
        match (name, name.parse::<Register>(), index) {
            ("pc", _, None) => Ok(Some(Place::Pc(wave))),
            ("lds", _, Some(address)) => lds(address),
            ("mem", _, Some(address)) => Ok(Some(Place::Memory(address as u64, 4))),
            ("lds" | "mem", _, None) => refuse(format!("`{name}` needs a byte address, as in {name}[0x40]")),
            (_, Ok(register), None) => Ok(Some(Place::Register { wave, register, lane: None })),
            (_, Ok(register), Some(_)) if !register.is_vector() => refuse(format!("{register} has no lanes")),
            (_, Ok(register), Some(lane)) if (0..WAVE_LANES as i64).contains(&lane) => {
                Ok(Some(Place::Register { wave, register, lane: Some(lane as usize) }))
            }
            (_, Ok(_), Some(lane)) => refuse(format!("there is no lane {lane}: they run from 0 to 63")),
            (_, Err(_), None) => Ok(None),
            (_, Err(_), Some(index)) => match self.array(name).ok_or_else(|| self.unknown(name))? {
                Array::Lds(start) => lds(index.saturating_mul(4).saturating_add(start.into())),
                Array::Memory(start, bytes) => {
                    Ok(Some(Place::Memory(start.wrapping_add_signed(index.wrapping_mul(bytes.into())), bytes)))
                }
            },
        }
    }

    fn array(&self, name: &str) -> Option<Array> {
        let launch = self.machine.launch();
        let object = self.machine.program().object();
        let argument =
            name.strip_prefix("arg").and_then(|number| launch.dispatch().arguments.get(number.parse::<usize>().ok()?));
        let of_buffer = |id: BufferId| Array::Memory(id.address(), self.names.buffer_element(id));
        if let Some(&Argument::Buffer(id)) = argument {
            return Some(of_buffer(id));
        }
        let regions = &launch.prepared().lds_regions;
        let region = regions.iter().find(|region| source_name(&region.name) == name);
        let buffer = || self.names.buffers.iter().position(|known| known == name).map(BufferId).map(of_buffer);
        let variable = || Some(IMAGE + object.symbol(name).filter(|symbol| symbol.kind == SymbolKind::Object)?.address);
        region
            .map(|region| Array::Lds(region.offset))
            .or_else(|| buffer().or_else(|| Some(Array::Memory(variable()?, 4))))
    }

    pub(super) fn lookup(&self, name: Name) -> Result<u64> {
        if let Some(place) = self.named_place(name)? {
            let values = place.values(self.machine, self.state)?;
            return Ok(*values.get(self.lane).unwrap_or(&values[0]));
        }
        Ok(match (name.name, self.array(name.name)) {
            ("lane", _) => self.lane as u64,
            ("wave", _) => self.wave.index().into(),
            ("group", _) => self.wave.group().into(),
            ("steps", _) => self.wave.steps(),
            ("time", _) => self.state.time,
            (_, Some(Array::Lds(address))) => address.into(),
            (_, Some(Array::Memory(address, _))) => address,
            (name, None) => self.machine.program().object().symbol(name).ok_or_else(|| self.unknown(name))?.address,
        })
    }

    fn unknown(&self, name: &str) -> Diagnostic {
        let regions = self.machine.prepared().lds_regions.iter().filter_map(|region| region.name.rsplit('.').next());
        let locals = self.locals().into_iter().map(|variable| variable.name.as_str());
        let known = WORDS.into_iter().chain(regions).chain(locals).chain(self.names.buffers.iter().map(String::as_str));
        let error = Diagnostic::new(format!("unknown name `{name}`"));
        if let Some(damage) = &self.names.info.damage {
            return error.help(format!("the debug information is damaged: {damage}"));
        } else if self.names.info.variables.iter().any(|variable| variable.name == name.trim_start_matches("::")) {
            return Diagnostic::new(format!("`{name}` is not in scope here")).help("`info variables` lists what is");
        }
        error.help("try pc, exec, s4, v1[LANE], lds[ADDRESS], mem[ADDRESS] or arg0[INDEX]").suggest(name, known)
    }
}
