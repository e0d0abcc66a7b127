//! The constraint string: outputs, then inputs, then clobbers.

use gcnsim_isa::{Diagnostic, Register, RegisterFile, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Any(RegisterFile),
    /// A value of several dwords starts here.
    Named(Register),
    /// The registers of the output with this number.
    Tied(usize),
    Immediate,
}

#[derive(Clone, Debug)]
pub struct Constraint {
    /// The alternatives, in order.
    pub places: Vec<Place>,
    pub is_early_clobber: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Constraints {
    pub outputs: Vec<Constraint>,
    pub inputs: Vec<Constraint>,
    pub clobbers: Vec<Register>,
}

fn wrong(constraint: &str, cause: &str) -> Diagnostic {
    Diagnostic::new(format!("the constraint `{constraint}` of inline assembly {cause}"))
}

impl Constraints {
    pub fn parse(text: &str) -> Result<Constraints> {
        let mut all = Constraints::default();
        for whole in text.split(',').map(str::trim).filter(|whole| !whole.is_empty()) {
            if let Some(clobber) = whole.strip_prefix('~') {
                // As in LLVM, a name that is no register of this processor, such as `memory`, clobbers none.
                all.clobbers.extend(clobber.trim_matches(['{', '}']).parse::<Register>().ok());
            } else if let Some(output) = whole.strip_prefix('=') {
                if !all.inputs.is_empty() {
                    return Err(wrong(whole, "is an output, and follows an input"));
                }
                all.outputs.push(Constraint::parse(whole, output, 0)?);
            } else {
                all.inputs.push(Constraint::parse(whole, whole, all.outputs.len())?);
            }
        }
        Ok(all)
    }
}

impl Constraint {
    fn parse(whole: &str, mut codes: &str, outputs: usize) -> Result<Constraint> {
        let mut constraint = Constraint { places: Vec::new(), is_early_clobber: false };
        while let Some(first) = codes.chars().next() {
            let length = match first {
                '{' => codes.find('}').ok_or_else(|| wrong(whole, "lacks its `}`"))? + 1,
                '^' => 3,
                '0'..='9' => codes.find(|c: char| !c.is_ascii_digit()).unwrap_or(codes.len()),
                _ => first.len_utf8(),
            };
            let code;
            (code, codes) = codes.split_at_checked(length).ok_or_else(|| wrong(whole, "is cut short"))?;
            match code {
                "&" => constraint.is_early_clobber = true,
                "%" | "|" | "$" | "=" => {}
                "v" | "^VA" => constraint.places.push(Place::Any(RegisterFile::Vgpr)),
                "a" => constraint.places.push(Place::Any(RegisterFile::Agpr)),
                "s" | "r" => constraint.places.push(Place::Any(RegisterFile::Sgpr)),
                "i" | "n" | "I" | "J" | "A" | "B" | "C" | "^DA" | "^DB" => constraint.places.push(Place::Immediate),
                "*" | "m" => return Err(wrong(whole, "is in memory, which no instruction can take")),
                _ if first == '{' => {
                    let register = code.trim_matches(['{', '}']).parse();
                    constraint.places.push(Place::Named(register.map_err(|_| wrong(whole, "names no register"))?));
                }
                _ if let Ok(output) = code.parse() => {
                    if output >= outputs {
                        return Err(wrong(whole, "is tied to no output"));
                    }
                    constraint.places.push(Place::Tied(output));
                }
                _ => return Err(wrong(whole, &format!("has the unknown code `{code}`"))),
            }
        }
        if constraint.places.is_empty() { Err(wrong(whole, "is empty")) } else { Ok(constraint) }
    }

    /// The first alternative that is a register.
    pub fn register_place(&self) -> Option<Place> {
        let named = self.places.iter().find(|place| matches!(place, Place::Named(_)));
        named.or_else(|| self.places.iter().find(|&&place| place != Place::Immediate)).copied()
    }
}
