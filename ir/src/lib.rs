//! LLVM IR as data, with its parser, verifier, printer and control-flow analyses.
//!
//! The parser removes history, so that no later stage sees it: pointers are opaque, address spaces have today's
//! numbers, aliases are resolved, intrinsics have today's operands, and the functions that 2016's rules make entry
//! points carry a calling convention. Intrinsics need no declaration. Of metadata, only what changes a result,
//! makes a promise or names a source line is kept.
//!
//! Internal to `gcnsim`: this API may change in any release.

mod builder;
mod cfg;
mod constant;
mod cycles;
mod function;
mod instruction;
mod intrinsic;
pub mod lds;
mod module;
mod parse;
mod print;
mod promise;
mod target;
mod types;
mod verify;

pub use builder::{Builder, Rewrite};
pub use cfg::{Cfg, Dominators};
pub use constant::{ConstId, Constant, Constants};
pub use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap};
pub use cycles::{Cycle, CycleId, Cycles};
pub use function::*;
pub use instruction::*;
pub use intrinsic::{BufferAccess, BufferKind, Intrinsic};
pub use module::*;
pub use parse::parse;
pub use promise::*;
pub use target::Target;
pub use types::{Space, Type, TypeKind, Types};
pub use verify::{verify, verify_function};

/// Defines an enum whose variants each have one spelling in the text.
macro_rules! keywords {
    ($(#[$meta:meta])* $name:ident { $($(#[$variant_meta:meta])* $variant:ident $text:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $name {
            $($(#[$variant_meta])* $variant,)*
        }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$variant,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $($name::$variant => $text,)*
                }
            }

            pub fn from_name(text: &str) -> Option<Self> {
                match text {
                    $($text => Some($name::$variant),)*
                    _ => None,
                }
            }
        }
    };
}
use keywords;
