//! Writing, loading and listing code objects.

mod damage;
mod llvm;
mod old;
mod units;
