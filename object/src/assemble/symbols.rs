//! The symbol table, and the values of expressions over it.
//!
//! Setting a name anew makes a new symbol, so what referred to the old one keeps its meaning.

use gcnsim_isa::syntax::{Expression, Scope, SymbolId, Term, apply};
use gcnsim_isa::{Diagnostic, Processor, Result};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{past_limit, sections::Position};
use crate::format::elf::{self, SymbolBind, SymbolType, SymbolVisibility};

const MAX_SYMBOLS: usize = 4_000_000;
const MAX_KEPT_TERMS: usize = 4_000_000;
/// How many symbols deep a definition may go while none of them has a value.
const MAX_CHAIN: usize = 500;
/// Terms of such definitions that may be gone through in all.
const MAX_WORK: usize = 50_000_000;

#[derive(Clone, Debug)]
pub(super) enum Meaning {
    Undefined,
    Label(Position),
    Value(Value),
    /// It was set to an expression that had no value then.
    Later(std::rc::Rc<Expression>),
    /// Memory that the loader allocates, with this alignment: [`elf::Definition::Common`] or `Lds`.
    Allocated(elf::Definition, u64),
}

#[derive(Clone, Debug)]
pub(super) struct Symbol {
    /// Empty for `.`.
    pub name: String,
    pub meaning: Meaning,
    pub kind: SymbolType,
    pub binding: Option<SymbolBind>,
    pub visibility: SymbolVisibility,
    pub size: u64,
}

/// `plus - minus + number`, where the symbols are addresses.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Value {
    pub plus: Option<SymbolId>,
    /// The place in [`MODIFIERS`](gcnsim_isa::syntax::MODIFIERS) of what follows `plus`.
    pub modifier: Option<usize>,
    pub minus: Option<SymbolId>,
    pub number: i64,
    /// Labels went into it, even if they cancelled.
    pub has_labels: bool,
}

impl Value {
    pub fn as_number(self) -> Option<i64> {
        (self.plus.is_none() && self.minus.is_none()).then_some(self.number)
    }
}

pub(super) struct Symbols {
    cpu: Processor,
    all: Vec<Symbol>,
    /// What each name means now. `1b` and `1f` are here too.
    named: FxHashMap<String, SymbolId>,
    /// What `.` means.
    pub here: Position,
    /// The text has ended, so a symbol that is undefined now is left to the loader.
    pub is_complete: bool,
    last_labels: (Position, Vec<SymbolId>),
    kept_terms: usize,
    work: usize,
}

impl std::ops::Index<SymbolId> for Symbols {
    type Output = Symbol;

    fn index(&self, id: SymbolId) -> &Symbol {
        &self.all[id.0]
    }
}

impl std::ops::IndexMut<SymbolId> for Symbols {
    fn index_mut(&mut self, id: SymbolId) -> &mut Symbol {
        &mut self.all[id.0]
    }
}

impl Symbols {
    pub fn new(cpu: Processor) -> Symbols {
        let (all, named, last_labels) = Default::default();
        Symbols { cpu, all, named, here: Position::default(), is_complete: false, last_labels, kept_terms: 0, work: 0 }
    }

    fn add(&mut self, name: &str, meaning: Meaning) -> Result<SymbolId> {
        if self.all.len() == MAX_SYMBOLS {
            return Err(past_limit("the number of symbols", MAX_SYMBOLS));
        }
        let kind = elf::STT_NOTYPE;
        let visibility = elf::STV_DEFAULT;
        self.all.push(Symbol { name: name.into(), meaning, kind, binding: None, visibility, size: 0 });
        Ok(SymbolId(self.all.len() - 1))
    }

    pub fn id(&mut self, name: &str) -> Result<SymbolId> {
        if let Some(&id) = self.named.get(name) {
            return Ok(id);
        }
        self.add(name, Meaning::Undefined).inspect(|&id| _ = self.named.insert(name.into(), id))
    }

    /// Counts an expression that is kept for later against the limit.
    pub fn keep(&mut self, expression: Expression) -> Result<Expression> {
        self.kept_terms += expression.0.len();
        if self.kept_terms > MAX_KEPT_TERMS {
            return Err(past_limit("the length of the expressions that wait for later lines", MAX_KEPT_TERMS));
        }
        Ok(expression)
    }

    /// The symbols that have their names now, oldest first.
    pub fn current(&self) -> impl Iterator<Item = SymbolId> {
        (0..self.all.len()).map(SymbolId).filter(|&id| self.named.get(&self[id].name) == Some(&id))
    }

    pub fn is_defined(&self, name: &str) -> bool {
        self.named.get(name).is_some_and(|&id| !matches!(self[id].meaning, Meaning::Undefined))
    }

    pub fn number_called(&self, name: &str) -> Option<i64> {
        if let Meaning::Value(value) = self[*self.named.get(name)?].meaning { value.as_number() } else { None }
    }

    pub fn position(&self, id: SymbolId) -> Option<Position> {
        if let Meaning::Label(position) = self[id].meaning { Some(position) } else { None }
    }

    /// The named labels of the place where the last one stands, if that is `position`.
    pub fn labels_at(&self, position: Position) -> &[SymbolId] {
        if self.last_labels.0 == position { &self.last_labels.1 } else { &[] }
    }

    pub fn define(&mut self, name: &str, meaning: Meaning) -> Result<SymbolId> {
        if self.is_defined(name) || name == "." {
            return Err(Diagnostic::new(format!("`{}` is defined already", name.escape_debug())));
        }
        let id = self.id(name)?;
        self[id].meaning = meaning;
        Ok(id)
    }

    pub fn label(&mut self, name: &str, position: Position) -> Result<()> {
        let Ok(number) = name.parse::<u32>() else {
            let id = self.define(name, Meaning::Label(position))?;
            if self.last_labels.0 != position {
                self.last_labels = (position, Vec::new());
            }
            self.last_labels.1.push(id);
            return Ok(());
        };
        let forward = format!("{number}f");
        let id = self.define(&forward, Meaning::Label(position))?;
        self.named.remove(&forward);
        self.named.insert(format!("{number}b"), id);
        Ok(())
    }

    pub fn assign(&mut self, name: &str, expression: Expression) -> Result<()> {
        let meaning = match self.value(&expression)? {
            Some(value) => Meaning::Value(value),
            None => Meaning::Later(self.keep(expression)?.into()),
        };
        let old = self.id(name)?;
        if !matches!(self[old].meaning, Meaning::Value(_) | Meaning::Later(_)) {
            return self.define(name, meaning).map(drop);
        }
        let new = self.add("", Meaning::Undefined)?;
        self[new] = Symbol { meaning, ..self[old].clone() };
        self.named.insert(name.into(), new);
        Ok(())
    }

    /// `None` if it uses a symbol that a later line may yet define.
    pub fn value(&mut self, expression: &Expression) -> Result<Option<Value>> {
        self.value_at_depth(expression, 0)
    }

    /// Its value at the end of the text, where it must be a number.
    pub fn final_number(&mut self, expression: &Expression) -> Result<i64> {
        let value = self.value(expression)?.unwrap_or_default();
        value.as_number().ok_or_else(|| self.not_a_number(value))
    }

    pub fn not_a_number(&self, value: Value) -> Diagnostic {
        let mut symbols = value.plus.into_iter().chain(value.minus).map(|id| &self[id]);
        match symbols.find(|symbol| matches!(symbol.meaning, Meaning::Undefined)) {
            Some(symbol) => self.undefined(&symbol.name),
            None => Diagnostic::new("an address stands where a number is needed")
                .help("only the distance between two labels of one section is a number"),
        }
    }

    pub fn undefined(&self, name: &str) -> Diagnostic {
        let known = self.current().map(|id| &self[id].name[..]).filter(|known| self.is_defined(known));
        let error = Diagnostic::new(format!("undefined symbol `{}`", name.escape_debug()));
        if name.len() < 64 { error.suggest(name, known.filter(|known| known.len() < 64)) } else { error }
    }

    fn value_at_depth(&mut self, expression: &Expression, depth: usize) -> Result<Option<Value>> {
        let mut values: SmallVec<[Value; 4]> = SmallVec::new();
        for &term in &expression.0 {
            let value = match term {
                Term::Number(number) => Value { number, ..Value::default() },
                Term::Symbol(id, modifier) => match self.value_of(id, depth)? {
                    Some(value) if modifier.is_some() => Value { modifier, ..value },
                    Some(value) => value,
                    None => return Ok(None),
                },
                Term::Apply(operator, count) => {
                    let first = values.len() - count;
                    let value = self.combine(operator, &values[first..])?;
                    values.truncate(first);
                    value
                }
            };
            values.push(value);
        }
        Ok(values.pop())
    }

    pub fn value_of(&mut self, id: SymbolId, depth: usize) -> Result<Option<Value>> {
        let expression = match &self[id].meaning {
            Meaning::Undefined if !self.is_complete => return Ok(None),
            Meaning::Value(value) => return Ok(Some(*value)),
            Meaning::Later(expression) => expression.clone(),
            _ => return Ok(Some(Value { plus: Some(id), has_labels: true, ..Value::default() })),
        };
        self.work += expression.0.len();
        if depth > MAX_CHAIN || self.work > MAX_WORK {
            let what = format!("`{}` is defined by itself, or its chain of definitions", self[id].name.escape_debug());
            return Err(past_limit(&what, if depth > MAX_CHAIN { MAX_CHAIN } else { MAX_WORK }));
        }
        Ok(self.value_at_depth(&expression, depth + 1)?.inspect(|&value| self[id].meaning = Meaning::Value(value)))
    }

    fn combine(&self, operator: &str, values: &[Value]) -> Result<Value> {
        let negated =
            |value: Value| Value { plus: value.minus, minus: value.plus, number: value.number.wrapping_neg(), ..value };
        match (operator, values) {
            ("+", &[left, right]) => self.sum(left, right),
            ("-", &[left, right]) if right.modifier.is_none() => self.sum(left, negated(right)),
            _ => {
                let number = |value: &Value| value.as_number().ok_or_else(|| self.not_a_number(*value));
                let numbers: SmallVec<[i64; 4]> = values.iter().map(number).collect::<Result<_>>()?;
                let has_labels = values.iter().any(|value| value.has_labels);
                Ok(Value { number: apply(self.cpu, operator, &numbers)?, has_labels, ..Value::default() })
            }
        }
    }

    fn sum(&self, left: Value, right: Value) -> Result<Value> {
        let modifier = left.modifier.or(right.modifier);
        let mut number = left.number.wrapping_add(right.number);
        let mut pluses = [left.plus, right.plus];
        let mut minuses = [left.minus, right.minus];
        for plus in pluses.iter_mut().filter(|_| modifier.is_none()) {
            for minus in &mut minuses {
                let [end, start] = [*plus, *minus].map(|symbol| self.position(symbol?));
                if let Some((end, start)) = end.zip(start).filter(|(end, start)| end.section == start.section) {
                    number = number.wrapping_add(end.offset as i64 - start.offset as i64);
                    (*plus, *minus) = (None, None);
                }
            }
        }
        if let Some([plus, minus]) = [pluses, minuses].into_iter().find(|pair| pair.iter().all(Option::is_some)) {
            return Err(self.not_a_number(Value { plus, minus, ..left }));
        }
        let has_labels = left.has_labels || right.has_labels;
        Ok(Value { plus: pluses[0].or(pluses[1]), modifier, minus: minuses[0].or(minuses[1]), number, has_labels })
    }
}

impl Scope for Symbols {
    fn refer(&mut self, name: &str) -> Result<SymbolId> {
        if name == "." {
            return self.add("", Meaning::Label(self.here));
        }
        match name.strip_suffix('b').and_then(|digits| digits.parse::<u32>().ok()) {
            Some(number) if !self.is_defined(name) => {
                Err(Diagnostic::new(format!("no label `{number}:` comes before")))
            }
            _ => self.id(name),
        }
    }

    fn constant(&mut self, expression: &Expression) -> Result<Option<i64>> {
        Ok(self.value(expression)?.and_then(Value::as_number))
    }

    fn operand(&mut self, expression: &Expression) -> Result<Option<i64>> {
        Ok(self
            .value(expression)?
            .filter(|value| !value.has_labels && value.modifier.is_none())
            .and_then(Value::as_number))
    }
}
