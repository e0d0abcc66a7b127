//! The IR as data. Its parts name each other by handles.

mod buffer;
mod constant;
mod function;
mod image;
mod instruction;
mod intrinsic;
mod machine;
mod module;
mod promise;
mod types;
mod variables;

pub use self::variables::*;
pub use buffer::*;
pub use constant::{ConstId, Constant, Constants};
pub use function::*;
pub use image::*;
pub use instruction::*;
pub use intrinsic::Intrinsic;
pub use machine::{Form, MachineIntrinsic, OperandRole};
pub use module::*;
pub use promise::*;
pub use types::{MAX_INT_BITS, Space, Type, TypeKind, Types};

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
