use gcnsim_isa::{Dimension, Op, Processor};

use super::*;

const BASE: u64 = 0x1234_5600;

fn floats(dimension: Dimension, size: [u32; 3]) -> Image {
    let format = ElementFormat::with_components(&[32], Number::Float, Selects([4, 0, 0, 1])).unwrap();
    Image::plain(BASE, dimension, format, size)
}

/// Each texel holds its own index in memory.
fn read(op: Op, image: Image, sampler: Sampler, address: Address) -> Vec<f32> {
    let operation = op.info().image.unwrap();
    let request = Request { operation, image, dimension: image.dimension, sampler, is_unnormalized: false, dmask: 1 };
    request.check().unwrap();
    let footprint = request.footprint(&address).unwrap();
    let element = |tap: &(Option<u64>, f64)| tap.0.map_or(0, |at| (((at - BASE) / 4) as f32).to_bits().into());
    let elements: Vec<u128> = footprint.taps.iter().map(element).collect();
    request.resolve(&footprint, &elements).into_iter().map(f32::from_bits).collect()
}

fn at(coordinates: &[f32]) -> Address {
    let mut address = Address::default();
    address.coordinates.iter_mut().zip(coordinates).for_each(|(bits, value)| *bits = value.to_bits());
    address
}

/// Section 8.2 of the OpenCL 1.2 specification, on a row whose texel `i` is `i`.
fn opencl(wrap: Wrap, filter: Filter, s: f64, width: i64) -> f64 {
    let w = width as f64;
    let u = match wrap {
        Wrap::Repeat => (s - s.floor()) * w,
        Wrap::Mirror => (s - 2.0 * (0.5 * s).round_ties_even()).abs() * w,
        _ => s * w,
    };
    let texel = |i: i64| match wrap {
        Wrap::Repeat => i.rem_euclid(width) as f64,
        Wrap::Border if !(0..width).contains(&i) => 0.0,
        _ => i.clamp(0, width - 1) as f64,
    };
    let first = (u - 0.5).floor();
    let a = u - 0.5 - first;
    match filter {
        Filter::Nearest => texel(u.floor() as i64),
        Filter::Linear => (1.0 - a) * texel(first as i64) + a * texel(first as i64 + 1),
    }
}

#[test]
fn filters_follow_the_formulas_of_opencl() {
    for wrap in [Wrap::Repeat, Wrap::Mirror, Wrap::Edge, Wrap::Border] {
        for filter in [Filter::Nearest, Filter::Linear] {
            for step in -300..300 {
                let s = (step as f32 + 0.5) / 128.0;
                let sampler = Sampler::new(wrap, filter, true);
                let ours = read(Op::ImageSampleLz, floats(Dimension::One, [5, 1, 1]), sampler, at(&[s]));
                assert_eq!(ours, [opencl(wrap, filter, s.into(), 5) as f32], "{wrap:?} {filter:?} at {s}");
            }
        }
    }
}

#[test]
fn a_gather_goes_round_from_the_bottom_left() {
    let sampler = Sampler::new(Wrap::Edge, Filter::Nearest, false);
    let texels = read(Op::ImageGather4Lz, floats(Dimension::Two, [4, 4, 1]), sampler, at(&[2.0, 1.0]));
    assert_eq!(texels, [5.0, 6.0, 2.0, 1.0]);
}

#[test]
fn a_layer_is_rounded_and_clamped_and_depth_is_filtered() {
    let sampler = Sampler::new(Wrap::Edge, Filter::Linear, false);
    let sample = |dimension, z| read(Op::ImageSampleLz, floats(dimension, [2, 2, 3]), sampler, at(&[0.5, 0.5, z]))[0];
    assert_eq!([0.5, 1.5, 9.0, -1.0].map(|z| sample(Dimension::TwoArray, z)), [0.0, 8.0, 8.0, 0.0]);
    assert_eq!(sample(Dimension::Three, 1.0), 2.0);
}

#[test]
fn gradients_choose_the_level() {
    let image = Image { levels: [0, 2], ..floats(Dimension::Two, [8, 8, 1]) };
    let mut sampler = Sampler::new(Wrap::Edge, Filter::Nearest, true);
    sampler.0[2] |= 1 << 26;
    let with_step = |step: f32| Address { gradients: [[step.to_bits(), 0, 0], [0; 3]], ..at(&[0.0, 0.0]) };
    let firsts = [0.125, 0.25, 0.5, 4.0].map(|step| read(Op::ImageSampleD, image, sampler, with_step(step))[0]);
    assert_eq!(firsts, [0.0, 64.0, 128.0, 128.0]);
}

#[test]
fn descriptors_survive_encoding() {
    for name in ["gfx600", "gfx803", "gfx900"] {
        let cpu: Processor = name.parse().unwrap();
        for (dimension, size) in [(Dimension::Three, [3, 5, 7]), (Dimension::OneArray, [16384, 1, 8192])] {
            let image = floats(dimension, size);
            assert_eq!(Image::decode(image.encode(cpu), cpu), Ok(Some(image)));
        }
        let mut tiled = floats(Dimension::Two, [4, 4, 1]).encode(cpu);
        tiled[3] ^= 1 << 21;
        assert!(matches!(Image::decode(tiled, cpu), Err(Problem::Unsupported(_))));
        assert_eq!(Image::decode([0; 8], cpu), Ok(None));
    }
}

#[test]
fn every_byte_survives_each_conversion() {
    for number in [Number::Unorm, Number::Srgb, Number::Uint, Number::Sint] {
        let format = ElementFormat::with_components(&[8; 4], number, Selects([6, 5, 4, 7])).unwrap();
        for byte in 0..=255u128 {
            let element = byte * 0x0100_0001 + 0x0010_2000;
            assert_eq!(format.encode(format.decode(element).map(Some)), element, "{number:?}");
        }
    }
}
