//! The files in `cases/` have a case on each line: `generations | instructions | settings | expectations`.
//!
//! A setting or expectation is `PLACE=VALUE`. A place is a register, one lane of it (`v1@5`), `mode`, or the dword at a
//! byte of the buffer or of LDS (`mem@8`, `lds@8`). A value is an integer, or a float that ends in `f`, `d` or `h`.
//! `!text` expects a fault that says so. `v0` starts as the lane's number.

use gcnsim_isa::{Processor, Register};
use gcnsim_sim::{Fault, SimdLevel, Workgroup};

use crate::harness::{self, Finished};

fn value(text: &str) -> u64 {
    let float = |suffix| text.strip_suffix(suffix)?.parse::<f64>().ok();
    let hex = text.strip_prefix("0x").map(|digits| u64::from_str_radix(&digits.replace('_', ""), 16).unwrap());
    hex.or_else(|| text.parse::<i64>().ok().map(|integer| integer as u64))
        .or_else(|| float('f').map(|float| (float as f32).to_bits().into()))
        .or_else(|| float('d').map(f64::to_bits))
        .or_else(|| float('h').map(|float| half::f16::from_f64(float).to_bits().into()))
        .unwrap_or_else(|| panic!("`{text}` is no value"))
}

/// The place's name, the lane or byte, and the value.
fn assignment(text: &str) -> (&str, Option<usize>, u64) {
    let (place, number) = text.split_once('=').unwrap();
    let (name, at) = place.split_once('@').map_or((place, None), |(name, at)| (name, Some(at.parse().unwrap())));
    (name, at, value(number))
}

fn dwords(processor: Processor, name: &str, value: u64) -> impl Iterator<Item = (usize, u32)> {
    let register: Register = name.parse().unwrap();
    (usize::from(register.number(processor).unwrap())..)
        .zip([value as u32, (value >> 32) as u32])
        .take(register.count.into())
}

fn set(group: &mut Workgroup, processor: Processor, text: &str) {
    let wave = &mut group.waves[0];
    let (name, at, value) = assignment(text);
    match name {
        "scc" => wave.scc = value != 0,
        "mode" => wave.mode = value as u32,
        "lds" => group.lds.bytes_mut()[at.unwrap()..][..4].copy_from_slice(&(value as u32).to_le_bytes()),
        _ => dwords(processor, name, value).for_each(|(number, dword)| match (number.checked_sub(256), at) {
            (None, _) => wave.sgprs_mut()[number] = dword,
            (Some(row), None) => wave.vgprs_mut()[row].fill(dword),
            (Some(row), Some(lane)) => wave.vgprs_mut()[row][lane] = dword,
        }),
    }
}

/// What was found instead, if the expectation is not met.
fn disappointment(finished: &Finished, processor: Processor, text: &str) -> Option<String> {
    let wave = &finished.group.waves[0];
    let (name, at, value) = assignment(text);
    let dword_at = |bytes: &[u8]| u32::from_le_bytes(*bytes[at.unwrap()..].first_chunk().unwrap());
    let pairs: Vec<(u32, u32)> = match name {
        "scc" => vec![(wave.scc.into(), value as u32)],
        "mode" => vec![(wave.mode, value as u32)],
        "lds" => vec![(dword_at(finished.group.lds.bytes()), value as u32)],
        "mem" => vec![(dword_at(finished.buffer.bytes()), value as u32)],
        _ => dwords(processor, name, value)
            .flat_map(|(number, dword)| {
                let found = match (number.checked_sub(256), at) {
                    (None, _) => &wave.sgprs()[number..=number],
                    (Some(row), None) => &wave.vgprs()[row][..],
                    (Some(row), Some(lane)) => &wave.vgprs()[row][lane..=lane],
                };
                found.iter().map(move |&found| (found, dword))
            })
            .collect(),
    };
    pairs.into_iter().find(|(found, expected)| found != expected).map(|(found, _)| format!("not {text} but {found:#x}"))
}

fn failures(line: &str) -> Vec<String> {
    let [generations, program, settings, expectations] = line.split(" | ").map(str::trim).collect::<Vec<_>>()[..]
    else {
        panic!("`{line}` does not have four parts");
    };
    let mut failures = Vec::new();
    for generation in generations.chars() {
        let processor = match generation {
            '6' => Processor::GFX600,
            '7' => Processor::GFX700,
            '8' => Processor::GFX803,
            '9' => Processor::GFX900,
            'M' => Processor::GFX908,
            'A' => Processor::GFX90A,
            'C' => Processor::GFX942,
            'E' => Processor::GFX950,
            _ => Processor::GFX906,
        };
        let program = harness::parse(processor, program);
        for simd in SimdLevel::available() {
            let prepare = |group: &mut _| {
                settings.split(' ').filter(|&text| text != "-").for_each(|text| set(group, processor, text))
            };
            let finished = harness::run(&harness::device(processor, simd, &program), prepare, None);
            let fault = finished.fault.as_deref().map(|fault| match fault {
                Fault::Finding(finding) => finding.message.clone(),
                Fault::Error(error) => error.to_string(),
            });
            let found = match (expectations.strip_prefix('!'), fault) {
                (Some(expected), Some(fault)) if fault.contains(expected) => None,
                (Some(_), None) => Some("no fault".into()),
                (_, Some(fault)) => Some(fault),
                (None, None) => expectations.split(' ').find_map(|text| disappointment(&finished, processor, text)),
            };
            if let Some(found) = found {
                failures.push(format!("{line}\n    on {processor}, {simd:?}: {found}"));
                break;
            }
        }
    }
    failures
}

macro_rules! families {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            let text = include_str!(concat!("cases/", stringify!($name), ".txt"));
            let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
            let failures: Vec<String> = lines.flat_map(failures).collect();
            assert!(failures.is_empty(), "\n{}", failures.join("\n"));
        }
    )*};
}

families!(scalar control integer float convert compare modifiers packed lds flat buffer cdna);
