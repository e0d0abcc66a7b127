//! Reads and replaces one element of a vector that has been taken apart.

use gcnsim_ir::*;

use crate::utils::bits::{Parts, dwords, from_dwords};
use crate::utils::emit::Emit;
use crate::utils::indexing::{self, MOST_INDEXED};

/// All the elements' dwords, and the numbers of the chosen one's. Narrow elements would have to be extended first.
fn as_run(e: &Emit, elements: &[Value], index: Value) -> Option<(Parts, Parts)> {
    let bits = e.bits(elements[0]);
    let width = bits / 32;
    (matches!(bits, 32 | 64) && elements.len() * width as usize <= MOST_INDEXED).then(|| {
        let run = elements.iter().flat_map(|&element| dwords(e, element)).collect();
        (run, (0..width).map(|dword| e.or(e.mul(index, width), dword)).collect())
    })
}

pub(super) fn pick(e: &Emit, elements: &[Value], index: Value) -> Value {
    if let Some(index) = e.as_int(index) {
        return elements[index.min(elements.len() as u128 - 1) as usize];
    }
    let index = e.low(index);
    if let Some((run, numbers)) = as_run(e, elements, index) {
        let picked: Parts = numbers.into_iter().map(|number| indexing::pick(e, &run, number)).collect();
        return from_dwords(e, &picked, e.ty(elements[0]));
    }
    let choose = |others, (&element, at): (_, u32)| e.select(e.icmp(IntPredicate::Eq, index, at), element, others);
    elements[1..].iter().zip(1..).fold(elements[0], choose)
}

pub(super) fn replace(e: &Emit, mut elements: Parts, new: Value, index: Value) -> Parts {
    if let Some(index) = e.as_int(index) {
        elements.iter_mut().zip(0..).filter(|&(_, at)| at == index).for_each(|(element, _)| *element = new);
        return elements;
    }
    let index = e.low(index);
    if let Some((mut run, numbers)) = as_run(e, &elements, index) {
        for (dword, &number) in dwords(e, new).into_iter().zip(&numbers) {
            run = indexing::replace(e, &run, dword, number);
        }
        return run.chunks(numbers.len()).map(|dwords| from_dwords(e, dwords, e.ty(new))).collect();
    }
    let choose = |(&element, at): (_, u32)| e.select(e.icmp(IntPredicate::Eq, index, at), new, element);
    elements.iter().zip(0..).map(choose).collect()
}
