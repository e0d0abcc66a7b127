//! Expressions with C's types: the source's variables, their elements and members, and floats.

use gcnsim_isa::expr::{Expr, Name, Node, apply};
use gcnsim_isa::{Diagnostic, Result};
use gcnsim_object::debug::TypeKind;

use super::objects::{Location, Object, float, signed};
use super::scope::Scope;

#[derive(Clone, Debug)]
pub enum Value {
    Integer(i64),
    Float(f64),
    Object(Object),
}

impl Value {
    fn is_true(&self) -> bool {
        !matches!(self, Value::Integer(0) | Value::Float(0.0))
    }
}

/// The index that a vector's component has in OpenCL C.
fn component(name: &str) -> Option<u64> {
    let numbered = name
        .strip_prefix(['s', 'S'])
        .filter(|digit| digit.len() == 1)
        .and_then(|digit| u64::from_str_radix(digit, 16).ok());
    numbered.or_else(|| ["x", "y", "z", "w"].iter().position(|&known| known == name).map(|index| index as u64))
}

impl Scope<'_> {
    /// The debugger's own names win, unless `::` stands before one.
    pub fn source_variable(&self, name: &str) -> Option<Object> {
        match name.strip_prefix("::") {
            Some(name) => self.variable(name),
            None if self.is_own_name(name) => None,
            None => self.variable(name),
        }
    }

    pub fn names_the_source(&self, expr: &Expr) -> bool {
        expr.names().into_iter().any(|(name, _)| self.source_variable(name).is_some())
    }

    pub fn evaluate(&self, expr: &Expr) -> Result<Value> {
        let value = match expr.node() {
            Node::Number(number) => Ok(Value::Integer(*number)),
            Node::Float(bits) => Ok(Value::Float(f64::from_bits(*bits))),
            Node::Name(name, index) => {
                let index = index.as_ref().map(|index| self.subscript(name, index)).transpose()?;
                match (self.source_variable(name), index) {
                    (Some(object), None) => Ok(Value::Object(object)),
                    (Some(object), Some(index)) => self.element(Value::Object(object), index),
                    (None, _) => self.lookup(Name { name, index }).map(|value| Value::Integer(value as i64)),
                }
            }
            Node::Index(parts) => self.element(self.evaluate(&parts[0])?, self.integer(&parts[1])?),
            Node::Member(whole, name) => self.member(self.evaluate(whole)?, name),
            Node::Unary('*', pointer) => self.element(self.evaluate(pointer)?, 0),
            Node::Unary('&', place) => match self.evaluate(place)? {
                Value::Object(Object { at: Location::Memory(_, address), .. }) => Ok(Value::Integer(address as i64)),
                _ => Err(Diagnostic::new("it is not in memory, and has no address")),
            },
            Node::Unary(operator, operand) => match (operator, self.number(self.evaluate(operand)?)?) {
                ('!', value) => Ok(Value::Integer((!value.is_true()).into())),
                ('-', Value::Float(value)) => Ok(Value::Float(-value)),
                ('-', Value::Integer(value)) => Ok(Value::Integer(value.wrapping_neg())),
                ('~', Value::Integer(value)) => Ok(Value::Integer(!value)),
                ('~', _) => Err(Diagnostic::new("`~` needs a whole number")),
                (_, value) => Ok(value),
            },
            Node::Binary(operator, operands) => self.binary(operator, operands),
            Node::Conditional(parts) => self.evaluate(&parts[if self.holds(&parts[0])? { 1 } else { 2 }]),
        };
        value.map_err(|error| error.or_at(expr.span()))
    }

    pub fn holds(&self, condition: &Expr) -> Result<bool> {
        Ok(self.number(self.evaluate(condition)?)?.is_true())
    }

    pub fn integer(&self, expr: &Expr) -> Result<i64> {
        match self.number(self.evaluate(expr)?)? {
            Value::Integer(value) => Ok(value),
            _ => Err(Diagnostic::at(expr.span(), "a whole number is needed here")),
        }
    }

    /// In `lds[...]` and `mem[...]`, a distance from an array or a pointer is in bytes.
    pub(super) fn subscript(&self, name: &str, index: &Expr) -> Result<i64> {
        match (name, index.node()) {
            ("lds" | "mem", Node::Binary(operator @ ("+" | "-"), parts)) => {
                apply(operator, self.subscript(name, &parts[0])?, self.subscript(name, &parts[1])?)
            }
            _ => self.integer(index),
        }
    }

    /// An array stands for its address.
    pub fn number(&self, value: Value) -> Result<Value> {
        let Value::Object(Object { ty, at }) = value else { return Ok(value) };
        let ty = &self.names.info.types[ty];
        let bits =
            || self.load(&at, ty.bytes).map_err(|absence| Diagnostic::new(format!("the value is {}", absence.words())));
        Ok(match (&ty.kind, &at) {
            (TypeKind::Signed, _) => Value::Integer(signed(ty.bytes, bits()?)),
            (TypeKind::Unsigned | TypeKind::Pointer { .. }, _) => Value::Integer(bits()? as i64),
            (TypeKind::Bool, _) => Value::Integer(bits()? as i64 & 1),
            (TypeKind::Float | TypeKind::Bfloat, _) => Value::Float(float(&ty.kind, ty.bytes, bits()?)),
            (TypeKind::Array { is_vector: false, .. }, &Location::Memory(_, address)) => Value::Integer(address as i64),
            _ => return Err(Diagnostic::new("it is no number").help("name one of its elements or members")),
        })
    }

    fn element(&self, whole: Value, index: i64) -> Result<Value> {
        let types = &self.names.info.types;
        let refusal = || Diagnostic::new("it is no array and no pointer");
        let Value::Object(Object { ty, at }) = whole else { return Err(refusal()) };
        let (ty, start) = match types[ty].kind {
            TypeKind::Array { count: count @ 1.., .. } if index as u64 >= count => {
                return Err(Diagnostic::new(format!("index {index} is outside its {count} elements")));
            }
            TypeKind::Array { element, .. } => (element, at),
            TypeKind::Pointer { target, space } => match self.load(&at, types[ty].bytes) {
                Ok(address) => (target, Location::of_pointer(space, address)),
                Err(absence) => (target, Location::Gathered(Vec::new(), absence)),
            },
            _ => return Err(refusal()),
        };
        Ok(Value::Object(Object { ty, at: start.plus((index as u64).wrapping_mul(types[ty].bytes)) }))
    }

    fn member(&self, whole: Value, name: &str) -> Result<Value> {
        let types = &self.names.info.types;
        let unknown = || Diagnostic::new(format!("it has no member `{name}`"));
        let is_pointer = matches!(&whole, Value::Object(it) if matches!(types[it.ty].kind, TypeKind::Pointer { .. }));
        let Value::Object(object) = (if is_pointer { self.element(whole, 0)? } else { whole }) else {
            return Err(unknown());
        };
        if matches!(types[object.ty].kind, TypeKind::Array { is_vector: true, .. }) {
            return self.element(Value::Object(object), component(name).ok_or_else(unknown)? as i64);
        }
        // The members of a base class, and of a union or struct with no name, are the whole's.
        const MAX_SEARCHED: usize = 256;
        let mut open = vec![object];
        for _ in 0..MAX_SEARCHED {
            let Some(Object { ty, at }) = open.pop() else { break };
            let TypeKind::Struct(members) = &types[ty].kind else { continue };
            let part = |member: &gcnsim_object::debug::Member| Object { ty: member.ty, at: at.plus(member.offset) };
            if let Some(member) = members.iter().find(|member| member.name == name) {
                return Ok(Value::Object(part(member)));
            }
            open.extend(members.iter().filter(|member| member.name.is_empty()).map(part));
        }
        Err(unknown())
    }

    fn binary(&self, operator: &str, [left, right]: &[Expr; 2]) -> Result<Value> {
        let truth = |holds: bool| Ok(Value::Integer(holds.into()));
        match operator {
            "&&" => return truth(self.holds(left)? && self.holds(right)?),
            "||" => return truth(self.holds(left)? || self.holds(right)?),
            _ => {}
        }
        let operands = [self.evaluate(left)?, self.evaluate(right)?];
        let is_pointer = |value: &Value| matches!(value, Value::Object(it) if matches!(self.names.info.types[it.ty].kind, TypeKind::Pointer { .. } | TypeKind::Array { .. }));
        if matches!(operator, "+" | "-") && operands.iter().any(is_pointer) {
            return Err(Diagnostic::new("there is no arithmetic on pointers").help("write `p[i]` or `&p[i]`"));
        }
        let [first, second] = operands.map(|operand| self.number(operand));
        let real = |value| {
            if let Value::Integer(whole) = value {
                whole as f64
            } else if let Value::Float(real) = value {
                real
            } else {
                f64::NAN
            }
        };
        let (a, b) = match (first?, second?) {
            (Value::Integer(a), Value::Integer(b)) => {
                return apply(operator, a, b).map(Value::Integer).map_err(|error| error.or_at(right.span()));
            }
            (a, b) => (real(a), real(b)),
        };
        match operator {
            "+" => Ok(Value::Float(a + b)),
            "-" => Ok(Value::Float(a - b)),
            "*" => Ok(Value::Float(a * b)),
            "/" => Ok(Value::Float(a / b)),
            "==" => truth(a == b),
            "!=" => truth(a != b),
            "<" => truth(a < b),
            "<=" => truth(a <= b),
            ">" => truth(a > b),
            ">=" => truth(a >= b),
            _ => Err(Diagnostic::new(format!("`{operator}` needs whole numbers"))),
        }
    }

    /// In its type.
    pub fn text(&self, value: &Value) -> String {
        match value {
            Value::Integer(value) => value.to_string(),
            Value::Float(value) => format!("{value:?}"),
            Value::Object(object) => self.show(object),
        }
    }
}
