//! Turns a value of any type into any other. Operands are chosen with no regard to type, so this is where casts arise.

use super::body::Body;
use crate::generate::types::{I1, I32, Type, Value};

impl Body<'_, '_> {
    pub fn convert(&mut self, value: &Value, ty: Type) -> Value {
        let seed = self.rng.bits();
        self.seeded(seed, |body| {
            if value.ty.lanes == ty.lanes {
                body.convert_elements(value, ty)
            } else if value.ty.total_bits() == ty.total_bits() && body.rng.percent(80) {
                body.reinterpret(value, ty)
            } else if value.ty.lanes == 1 {
                let element = body.convert_elements(value, ty.element());
                body.spread(&element, ty)
            } else {
                let reshaped = body.reshape(value, ty.lanes);
                body.convert_elements(&reshaped, ty)
            }
        })
    }

    fn convert_elements(&mut self, value: &Value, ty: Type) -> Value {
        match (value.ty.is_float(), ty.is_float()) {
            (false, false) => self.resize(value, ty),
            (true, true) => self.cast(if ty.bits < value.ty.bits { "fptrunc" } else { "fpext" }, value, ty),
            (true, false) => {
                let bits = self.reinterpret(value, value.ty.with_int(value.ty.bits));
                self.resize(&bits, ty)
            }
            (false, true) if value.ty.bits == ty.bits && self.rng.percent(25) => self.reinterpret(value, ty),
            (false, true) => {
                // Most wide integers would overflow a half.
                let narrow = ty.bits == 16 && value.ty.bits > 16 && self.rng.percent(70);
                let value = if narrow { self.resize(value, ty.with_int(16)) } else { value.clone() };
                let opcode = self.rng.pick(&["sitofp", "uitofp"]);
                self.cast(opcode, &value, ty)
            }
        }
    }

    pub fn resize(&mut self, value: &Value, ty: Type) -> Value {
        let extend = self.rng.pick(&["zext", "sext"]);
        self.cast(if ty.bits < value.ty.bits { "trunc" } else { extend }, value, ty)
    }

    fn reinterpret(&mut self, value: &Value, ty: Type) -> Value {
        let value = self.with_known_bits(value);
        self.cast("bitcast", &value, ty)
    }

    /// Another compiler may choose a NaN's bits, so they must not reach an integer, and through it a branch.
    pub fn with_known_bits(&mut self, value: &Value) -> Value {
        if !(value.ty.is_float() && self.portable()) {
            return value.clone();
        }
        let ordered = self.compare("fcmp ord", value, value);
        self.select(&ordered, value, &value.ty.number(3.0))
    }

    fn spread(&mut self, element: &Value, ty: Type) -> Value {
        let others = ty.random_constant(&mut self.rng);
        let lane = self.rng.below(ty.lanes);
        let vector = self.emit(ty, format_args!("insertelement {others}, {element}, i32 {lane}"));
        if self.rng.percent(40) {
            return vector;
        }
        let splat =
            self.emit(ty, format_args!("shufflevector {vector}, {ty} poison, {}", ty.with_int(32).constant(lane)));
        if self.rng.percent(30) { splat } else { self.combine(&splat, &others) }
    }

    fn reshape(&mut self, vector: &Value, lanes: u32) -> Value {
        let ty = vector.ty.times(lanes);
        let mut rng = self.rng.fork();
        let mask = I32.times(lanes).constant_by_lane(|| rng.below(vector.ty.lanes).into());
        if lanes == 1 {
            return self.emit(ty, format_args!("extractelement {vector}, {mask}"));
        }
        self.emit(ty, format_args!("shufflevector {vector}, {} poison, {mask}", vector.ty))
    }

    /// An integer below `limit`, made from any.
    pub fn bounded(&mut self, value: &Value, limit: u32) -> Value {
        match limit {
            _ if value.ty.bits < 32 && limit >> value.ty.bits > 0 => value.clone(),
            _ if limit.is_power_of_two() => self.with_constant("and", value, limit - 1),
            _ if self.rng.percent(15) && value.ty.bits <= 32 => self.with_constant("urem", value, limit),
            _ => {
                let masked = self.with_constant("and", value, limit.next_power_of_two() - 1);
                let inside = self.compare("icmp ult", &masked, &value.ty.constant(limit));
                let folded = self.with_constant("lshr", &masked, 1);
                self.select(&inside, &masked, &folded)
            }
        }
    }

    /// A condition that is about as often true as false.
    pub fn truth(&mut self, value: &Value) -> Value {
        let value = self.convert(value, value.ty.element());
        if value.ty.is_float() {
            return self.compare("fcmp olt", &value, &value.ty.number(0.5));
        }
        if self.rng.percent(30) || value.ty == I1 {
            return self.cast("trunc", &value, I1);
        }
        let bit = 1 << self.rng.below(value.ty.bits.min(6));
        let masked = self.with_constant("and", &value, bit);
        let test = self.rng.pick(&["icmp eq", "icmp ne"]);
        self.compare(test, &masked, &value.ty.constant(0u32))
    }
}
