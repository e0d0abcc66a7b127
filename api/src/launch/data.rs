//! A buffer's contents: made from a [`BufferSpec`], or read from and saved to a raw or NumPy file.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::Path;

use gcnsim_isa::split_mix;
use gcnsim_launch::Buffer;

use super::element::{Class, Element};
pub use super::format::Format;
use super::spec::{BufferSpec, Fill};
use super::{image, npy};
use crate::error::{Error, Result};
use crate::files::{self, cannot};

/// `ordinal` is the buffer's place among the launch's, which gives each `random` buffer its own values.
pub fn create(name: &str, spec: &BufferSpec, seed: u64, ordinal: u64) -> Result<(Buffer, Format)> {
    let (element, count, fill) = match spec {
        BufferSpec::File(path) => return read(name, path),
        BufferSpec::Made { element, count, fill } => (*element, *count, fill),
    };
    let format = Format { element, shape: vec![count], is_typed: true };
    let mut buffer = Buffer::zeroed(name, format.bytes())?;
    let data = buffer.bytes_mut();
    let stream = split_mix(seed, ordinal);
    match (fill, element.class) {
        (Fill::Zero, _) => {}
        (Fill::Listed(values), _) if let [only] = values[..] => element.fill(data, |_| only),
        (Fill::Listed(values), _) => element.fill(data, |index| values[index as usize]),
        (Fill::Iota, Class::Float | Class::Narrow(_)) => element.fill(data, |index| element.round(index as f64)),
        (Fill::Iota, _) => element.fill(data, |index| index),
        (Fill::Random, Class::Float) if element.bytes == 4 => {
            element.fill(data, |index| unit_single(split_mix(stream, index)).to_bits().into());
        }
        (Fill::Random, Class::Float | Class::Narrow(_)) => {
            element.fill(data, |index| unit_float(element, split_mix(stream, index)))
        }
        (Fill::Random, _) => element.fill(data, |index| split_mix(stream, index)),
    }
    Ok((buffer, format))
}

/// A float in [0, 1) from as many of the top bits as the type holds exactly.
fn unit_float(element: Element, random: u64) -> u64 {
    let digits = (element.round(2.0) - element.round(1.0)).ilog2() + 1;
    element.round((random >> (64 - digits)) as f64 / (1u64 << digits) as f64)
}

/// As [`unit_float`], several times as fast for the commonest type.
fn unit_single(random: u64) -> f32 {
    (random >> (64 - f32::MANTISSA_DIGITS)) as i32 as f32 / (1 << f32::MANTISSA_DIGITS) as f32
}

pub(super) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

fn is_npy(path: &Path) -> bool {
    has_extension(path, &["npy"])
}

/// Refuses a name that promises numbers in a format other than ours. Its bytes are not the array's.
pub fn check_format(path: &Path, verb: &str) -> Result<()> {
    const OTHER_FORMATS: &[&str] = &[
        "npz",
        "csv",
        "tsv",
        "json",
        "xlsx",
        "mat",
        "mtx",
        "h5",
        "hdf5",
        "nc",
        "parquet",
        "pkl",
        "pickle",
        "pt",
        "pth",
        "safetensors",
    ];
    if has_extension(path, OTHER_FORMATS) {
        Err(other_format(path, verb, "its name is that of another format"))
    } else {
        Ok(())
    }
}

fn other_format(path: &Path, verb: &str, cause: &str) -> Error {
    cannot(verb, path, format!("{cause}, and a buffer is a .npy file or raw bytes"))
        .help("`numpy.save` writes one array as .npy; if the bytes themselves are meant, call the file .bin")
}

/// Whether a text starts as `numpy.savetxt` or a spreadsheet would write numbers.
fn is_table_of_numbers(start: &[u8]) -> bool {
    let text = String::from_utf8_lossy(start);
    let cells = text.trim_start_matches('\u{feff}').split(|c: char| c.is_whitespace() || c == ',' || c == ';');
    let first: Vec<&str> = cells.filter(|cell| !cell.is_empty()).take(16).collect();
    first.len() > 1 && first.iter().all(|cell| cell.parse::<f64>().is_ok())
}

/// Reads straight into the buffer, so that a large input is never held twice.
pub fn read(name: &str, path: &Path) -> Result<(Buffer, Format)> {
    check_format(path, "read")?;
    let failed = |error: io::Error| cannot("read", path, error);
    let mut file = BufReader::new(File::open(path).map_err(failed)?);
    let metadata = file.get_ref().metadata().map_err(failed)?;
    if !metadata.is_file() {
        return Err(cannot("read", path, "it is not a regular file"));
    }
    let start = file.fill_buf().map_err(failed)?;
    if has_extension(path, &["txt"]) && is_table_of_numbers(start) {
        return Err(other_format(path, "read", "it holds numbers as text"));
    }
    let has_header = is_npy(path) || start.starts_with(npy::MAGIC);
    let format = if has_header { npy::read_header(&mut file).map_err(failed)? } else { Format::raw(metadata.len()) };
    let present = metadata.len().saturating_sub(file.stream_position().map_err(failed)?);
    if present != format.bytes() {
        return Err(cannot(
            "read",
            path,
            format!("its header promises {} bytes, but {present} follow", format.bytes()),
        ));
    }
    let mut buffer = Buffer::zeroed(name, present)?;
    file.read_exact(buffer.bytes_mut()).map_err(failed)?;
    Ok((buffer, format))
}

pub fn save(path: &Path, buffer: &Buffer, format: &Format) -> Result<()> {
    files::write_with(path, |out| {
        if has_extension(path, &["png"]) && image::is_picture(format) {
            return image::write_png(out, buffer, format);
        } else if is_npy(path) {
            out.write_all(&npy::header(format))?;
        }
        out.write_all(buffer.bytes())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::launch::spec::Spec;

    fn made(spec: &str, seed: u64, ordinal: u64) -> (Buffer, Format) {
        let Ok(Spec::Buffer(spec)) = spec.parse() else { panic!("{spec}") };
        create("b", &spec, seed, ordinal).unwrap()
    }

    fn values(spec: &str, seed: u64, ordinal: u64) -> Vec<u64> {
        let (buffer, format) = made(spec, seed, ordinal);
        format.element.values(buffer.bytes()).collect()
    }

    #[test]
    fn random_buffers_never_change() {
        assert_eq!([split_mix(0, 0), split_mix(0, 1)], [0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4]);
        assert_eq!(values("u32[2]=random", 0, 0), [0x4d19_7e6f, 0xf441_4f5e]);
        assert_eq!(values("f32[2]=random", 7, 1), [0x3f02_54fd, 0x3f40_52c5]);
    }

    #[test]
    fn iota_counts_in_the_element_type() {
        assert_eq!(values("f16[3]=iota", 0, 0), [0, 0x3c00, 0x4000]);
        assert_eq!(values("u8[258]=iota", 0, 0)[255..], [255, 0, 1]);
    }

    #[test]
    fn numpy_files_keep_type_and_shape() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("x.npy");
        let (buffer, mut format) = made("i16[6]=1,-2,3,-4,5,-6", 0, 0);
        format.shape = vec![2, 3];
        save(&path, &buffer, &format).unwrap();
        assert_eq!(read("b", &path).unwrap(), (buffer, format));

        let whole = std::fs::read(&path).unwrap();
        std::fs::write(&path, &whole[..whole.len() - 1]).unwrap();
        assert!(read("b", &path).unwrap_err().to_string().contains("promises 12 bytes, but 11 follow"));
    }
}
