//! The instructions of each construct.

mod call;
mod cdna;
mod control;
mod exotic;
mod float;
mod inexact;
mod input;
mod integer;
mod lanes;
mod memory;
mod promise;
mod texture;
mod vector;

use super::body::Body;
use crate::generate::construct::Construct;
use crate::generate::recipe::Statement;
use crate::generate::types::Value;

pub(super) fn write(body: &mut Body, statement: &Statement) -> Option<Value> {
    let write = match statement.construct {
        Construct::Input => input::fresh,
        Construct::Geometry => input::geometry,
        Construct::GridIndex => input::grid_index,
        Construct::ConstantTable => input::table,
        Construct::BufferDescriptor => memory::descriptor,
        Construct::Arithmetic => integer::arithmetic,
        Construct::Logic => integer::logic,
        Construct::Shift => integer::shift,
        Construct::Subword => integer::subword,
        Construct::Widening => integer::widening,
        Construct::Division => integer::division,
        Construct::Compare => integer::compare,
        Construct::Select => integer::select,
        Construct::MinMax => integer::min_max,
        Construct::BitIntrinsic => integer::bits,
        Construct::SaturationOrOverflow => integer::overflow,
        Construct::AmdgcnInteger => integer::target,
        Construct::FloatArithmetic => float::arithmetic,
        Construct::FloatDivision => float::division,
        Construct::FloatIntrinsic => float::intrinsic,
        Construct::AmdgcnFloat => float::target,
        Construct::FloatToInteger => float::to_integer,
        Construct::FusableFloats => inexact::fusable,
        Construct::FastMathFlags => inexact::flagged,
        Construct::ApproximateFloats => inexact::approximate,
        Construct::ElementaryFunction => inexact::elementary,
        Construct::Shuffle => vector::shuffle,
        Construct::InsertElement => vector::insert,
        Construct::Reduction => vector::reduce,
        Construct::Aggregate => vector::aggregate,
        Construct::If | Construct::IfElse => control::branch,
        Construct::Switch => control::switch,
        Construct::Loop => control::repeat,
        Construct::BreakOrContinue => control::leave,
        Construct::EarlyReturn => control::early_return,
        Construct::Irreducible => control::tangle,
        Construct::RegisterPressure => control::pressure,
        Construct::Call => call::direct,
        Construct::IndirectCall => call::indirect,
        Construct::Recursion => call::recurse,
        Construct::Load => memory::load,
        Construct::Store => memory::store,
        Construct::AccessPair => memory::pair,
        Construct::ChosenPointer => memory::either,
        Construct::MemoryCopy => memory::copy,
        Construct::Atomic => memory::atomic,
        Construct::ContendedAtomic => memory::total,
        Construct::BarrierPhase => memory::phase,
        Construct::LdsBroadcast => memory::broadcast,
        Construct::Ballot => lanes::ballot,
        Construct::ReadLane => lanes::read,
        Construct::LanePermutation => lanes::permute,
        Construct::Range => promise::range,
        Construct::IntegerFlags => promise::integer_flags,
        Construct::Nofpclass => promise::float_class,
        Construct::ExtendedArgument => promise::extension,
        Construct::PointerAttributes => promise::pointer_attributes,
        Construct::Nonnull => promise::nonnull,
        Construct::NoWrapAddress => promise::no_wrap_address,
        Construct::Assumption => promise::assumption,
        Construct::Lifetime => promise::lifetime,
        Construct::WideInteger => exotic::wide_integer,
        Construct::Bfloat => exotic::bfloat,
        Construct::InlineAssembly => exotic::inline_assembly,
        Construct::WholeWave => exotic::whole_wave,
        Construct::FatPointer => texture::fat_pointer,
        Construct::TypedBuffer => texture::typed_buffer,
        Construct::Image => texture::image,
        Construct::MatrixProduct => cdna::product,
        Construct::NarrowConversion => cdna::conversion,
        Construct::LaneSwap => cdna::lane_swap,
    };
    write(body, statement)
}
