//! OpenCL's conversions between every two types and in every rounding mode, against software floats.

use rustc_apfloat::ieee::{Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use crate::support::Sandbox;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy)]
struct Type {
    name: &'static str,
    kind: Kind,
    bits: usize,
}

const TYPES: [Type; 11] = [
    Type { name: "half", kind: Kind::Float, bits: 16 },
    Type { name: "float", kind: Kind::Float, bits: 32 },
    Type { name: "double", kind: Kind::Float, bits: 64 },
    Type { name: "char", kind: Kind::Signed, bits: 8 },
    Type { name: "uchar", kind: Kind::Unsigned, bits: 8 },
    Type { name: "short", kind: Kind::Signed, bits: 16 },
    Type { name: "ushort", kind: Kind::Unsigned, bits: 16 },
    Type { name: "int", kind: Kind::Signed, bits: 32 },
    Type { name: "uint", kind: Kind::Unsigned, bits: 32 },
    Type { name: "long", kind: Kind::Signed, bits: 64 },
    Type { name: "ulong", kind: Kind::Unsigned, bits: 64 },
];

const MODES: [(&str, Option<Round>); 5] = [
    ("", None),
    ("_rte", Some(Round::NearestTiesToEven)),
    ("_rtz", Some(Round::TowardZero)),
    ("_rtp", Some(Round::TowardPositive)),
    ("_rtn", Some(Round::TowardNegative)),
];

impl Type {
    fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    /// The unsigned type of its width.
    fn bits_type(self) -> &'static str {
        TYPES.iter().find(|other| other.kind == Kind::Unsigned && other.bits == self.bits).unwrap().name
    }

    fn value(self, bits: u64) -> Quad {
        let unused = 64 - self.bits;
        match (self.kind, self.bits) {
            (Kind::Signed, _) => Quad::from_i128(((bits << unused) as i64 >> unused).into()).value,
            (Kind::Unsigned, _) => Quad::from_u128(bits.into()).value,
            (Kind::Float, 16) => Half::from_bits(bits.into()).convert(&mut false).value,
            (Kind::Float, 32) => Single::from_bits(bits.into()).convert(&mut false).value,
            (Kind::Float, _) => Double::from_bits(bits.into()).convert(&mut false).value,
        }
    }

    /// The bits of `value` in this type, saturated, and whether it was in range.
    fn convert(self, value: Quad, mode: Option<Round>) -> (u64, bool) {
        let round = mode.unwrap_or(if self.kind == Kind::Float { Round::NearestTiesToEven } else { Round::TowardZero });
        let integer = match (self.kind, self.bits) {
            (Kind::Signed, _) => value.to_i128_r(self.bits, round, &mut false).map(|number| number as u64),
            (Kind::Unsigned, _) => value.to_u128_r(self.bits, round, &mut false).map(|number| number as u64),
            (Kind::Float, 16) => return (rounded::<Half>(value, round), true),
            (Kind::Float, 32) => return (rounded::<Single>(value, round), true),
            (Kind::Float, _) => return (rounded::<Double>(value, round), true),
        };
        (integer.value & self.mask(), !integer.status.contains(Status::INVALID_OP))
    }

    fn is_denormal_float(self, bits: u64) -> bool {
        self.name == "float" && f32::from_bits(bits as u32).is_subnormal()
    }

    /// Ties, the ends of each type's range, and their neighbours.
    fn inputs(self) -> Vec<u64> {
        let mut values = vec![0.0, 0.5, 1.5, 2.5, 0.1, 127.5, 255.5, 2049.0, 2051.0, 65504.0, 65520.0, 16_777_217.0];
        values.extend([-150, -140, -25, -24, -14, 7, 8, 15, 16, 31, 32, 53, 63, 64, 128].map(|power| 2f64.powi(power)));
        values.extend([1.0 + 2f64.powi(-11), 1.0 + 2f64.powi(-24), f64::INFINITY, f64::NAN]);
        let signed = values.into_iter().flat_map(|value| [value, -value]);
        let nearest = signed.map(|value| self.convert(TYPES[2].value(value.to_bits()), None).0);
        let mut inputs: Vec<u64> = nearest
            .flat_map(|bits| [bits.wrapping_sub(1), bits, bits.wrapping_add(1)].map(|bits| bits & self.mask()))
            .collect();
        inputs.sort_unstable();
        inputs.dedup();
        inputs
    }
}

fn rounded<F: Float>(value: Quad, round: Round) -> u64
where
    Quad: FloatConvert<F>,
{
    value.convert_r(round, &mut false).value.to_bits() as u64
}

struct Conversion {
    to: Type,
    saturates: bool,
    mode: Option<Round>,
    /// In terms of `x`.
    call: String,
}

fn conversions_from(from: Type) -> Vec<Conversion> {
    let mut all = Vec::new();
    for (to, (suffix, mode)) in TYPES.into_iter().flat_map(|to| MODES.map(|mode| (to, mode))) {
        let name = to.name;
        all.push(Conversion { to, saturates: false, mode, call: format!("convert_{name}{suffix}(x)") });
        if to.kind != Kind::Float {
            let call = format!("convert_{name}3_sat{suffix}(({}3)x).z", from.name);
            all.push(Conversion { to, saturates: true, mode, call });
        } else if name == "half" && matches!(from.name, "float" | "double") {
            let call = format!("(vstore_half{suffix}(x, 0, &stored), stored)");
            all.push(Conversion { to, saturates: false, mode, call });
        }
    }
    all
}

fn check(from: Type, flags: &str, keeps_denormals: bool) {
    let conversions = conversions_from(from);
    let inputs = from.inputs();
    let store = |conversion: &Conversion| format!("*out++ = as_{}({});\n", conversion.to.bits_type(), conversion.call);
    let kernel = format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void k(global ulong *out, global ulong *in) {{
            half stored;
            {name} x = as_{name}(({})in[get_global_id(0)]);
            out += {} * get_global_id(0);
            {}
        }}",
        from.bits_type(),
        conversions.len(),
        conversions.iter().map(store).collect::<String>(),
        name = from.name,
    );
    let sandbox = Sandbox::with("k.cl", kernel);
    sandbox.write("in.bin", Vec::from_iter(inputs.iter().flat_map(|bits| bits.to_le_bytes())));
    let launch = format!("--global {} --arg u64[{}] --arg file:in.bin", inputs.len(), inputs.len() * conversions.len());
    sandbox.run(&format!("run k.cl {flags} {launch} --save 0=out.bin")).exits(0);
    let results = sandbox.read("out.bin");
    let mut results = results.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes));
    for input in inputs {
        for (Conversion { to, saturates, mode, call }, got) in conversions.iter().zip(&mut results) {
            let (want, is_in_range) = to.convert(from.value(input), *mode);
            let may_flush = !keeps_denormals
                && (from.is_denormal_float(input) || to.is_denormal_float(want) || to.is_denormal_float(got));
            let is_right = got == want || (to.value(got).is_nan() && to.value(want).is_nan());
            if (is_in_range || *saturates) && !may_flush {
                assert!(is_right, "{flags}: {call} of the {} {input:#x} is {got:#x}, not {want:#x}", from.name);
            }
        }
    }
}

#[test]
#[ignore = "needs LLVM"]
fn our_own_conversions_are_exact() {
    for from in TYPES {
        check(from, "--mcpu gfx900 --no-device-libs", true);
    }
}

#[test]
#[ignore = "needs LLVM"]
fn so_they_are_with_no_arithmetic_of_halves_and_no_denormals() {
    for from in &TYPES[..3] {
        check(*from, "--mcpu gfx600", false);
    }
}

#[test]
#[ignore = "needs LLVM"]
fn the_device_library_s_conversions_of_floats_are_exact() {
    for from in &TYPES[..3] {
        check(*from, "--mcpu gfx900", true);
        check(*from, "--mcpu gfx700", false);
    }
}
