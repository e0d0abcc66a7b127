//! What the launch and the source call things.

use gcnsim_launch::BufferId;
use gcnsim_object::debug::{DebugInfo, TypeKind, source_name};
use gcnsim_sim::Launch;

use super::Debugger;
use super::place::Place;

pub struct Names {
    pub buffers: Vec<String>,
    pub(super) element_bytes: Vec<u8>,
    pub info: DebugInfo,
}

impl Names {
    /// An untyped buffer has dwords.
    pub fn buffer_element(&self, id: BufferId) -> u8 {
        self.element_bytes.get(id.0).copied().unwrap_or(4)
    }

    /// What one index counts in the buffer or LDS variable that holds a place. None if it takes several indices.
    pub fn element_bytes(&self, launch: &Launch, place: Place) -> Option<u64> {
        let address = match place {
            Place::Memory(address, _) => return Some(self.buffer_element(BufferId::at(address)?.0).into()),
            Place::Lds { address, .. } => address,
            _ => return None,
        };
        let region = launch.prepared().lds_regions.iter().find(|it| address.wrapping_sub(it.offset) < it.size)?;
        let name = source_name(&region.name);
        let Some(variable) = self.info.variables.iter().find(|variable| variable.name == name) else { return Some(4) };
        match self.info.types[variable.ty].kind {
            TypeKind::Array { element, .. } | TypeKind::Pointer { target: element, .. } => {
                Some(self.info.types[element].bytes)
            }
            _ => None,
        }
    }
}

/// Which variables a list has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Listed {
    Arguments,
    Locals,
    /// Both, and those in LDS.
    All,
}

impl Debugger {
    /// Each name and its value. The error says why there are none.
    pub fn variables(&mut self, listed: Listed) -> Result<Vec<(String, String)>, String> {
        self.in_scope(|scope| {
            let info = &scope.names.info;
            if let Some(damage) = &info.damage {
                return Err(format!("the debug information is damaged ({damage}), so the variables have no names"));
            } else if info.variables.is_empty() {
                return Err("the program's debug information names no variable; compile it with -g".into());
            }
            let mut locals = scope.locals();
            locals.retain(|it| listed == Listed::All || it.argument.is_some() == (listed == Listed::Arguments));
            locals.sort_by_key(|variable| variable.argument.unwrap_or(u32::MAX));
            let mut rows: Vec<_> = locals.into_iter().map(|it| (it.name.clone(), scope.object(it))).collect();
            for (variable, object) in scope.statics().filter(|_| listed != Listed::Arguments) {
                if object.is_in_lds() && rows.iter().all(|(name, _)| *name != variable.name) {
                    rows.push((variable.name.clone(), object));
                }
            }
            Ok(rows.into_iter().map(|(name, object)| (name, scope.show(&object))).collect())
        })
    }
}
