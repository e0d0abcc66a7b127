//! Packs variables into as few bytes as it can, around ranges that are taken already.
//!
//! A packing is an order: each variable goes at the first free, aligned place after the one before. A few variables
//! are ordered exactly; many are ordered greedily. Alignment is raised, to allow wide accesses, only if that is free.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

/// The most variables that the search over subsets takes on.
const EXACT_LIMIT: usize = 12;
const WIDEST_ACCESS: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Item {
    pub size: u64,
    pub align: u64,
}

impl Item {
    /// With the alignment that lets the widest access to it be one instruction.
    pub fn raised(self) -> Item {
        Item { align: self.align.max(self.size.min(WIDEST_ACCESS).next_power_of_two()), ..self }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Packing {
    /// For each item.
    pub offsets: Vec<u64>,
    /// Past the last item and the last taken range.
    pub end: u64,
}

/// `taken` is sorted by start.
pub(super) fn pack(items: &[Item], taken: &[Range<u64>]) -> Packing {
    let raised: Vec<_> = items.iter().map(|item| item.raised()).collect();
    let raised_order = greedy_order(&raised, taken);
    let mut best = place(&raised, &raised_order, taken);
    if best.end <= items.iter().map(|item| item.size).fold(0, u64::saturating_add) {
        return best;
    }
    for order in [raised_order, greedy_order(items, taken)].into_iter().chain(exact_order(items, taken)) {
        let packing = place(items, &order, taken);
        if packing.end < best.end {
            best = packing;
        }
    }
    best
}

fn first_fit(item: Item, from: u64, taken: &[Range<u64>]) -> u64 {
    let aligned = |offset: u64| offset.checked_next_multiple_of(item.align).unwrap_or(u64::MAX);
    taken.iter().fold(aligned(from), |start, range| {
        if start < range.end && range.start < start.saturating_add(item.size) { aligned(range.end) } else { start }
    })
}

fn place(items: &[Item], order: &[usize], taken: &[Range<u64>]) -> Packing {
    let mut offsets = vec![0; items.len()];
    let mut end = 0;
    for &index in order {
        offsets[index] = first_fit(items[index], end, taken);
        end = offsets[index].saturating_add(items[index].size);
    }
    Packing { offsets, end: taken.iter().map(|range| range.end).fold(end, u64::max) }
}

/// Always takes what needs the least padding, and of those the most aligned, then the largest.
fn greedy_order(items: &[Item], taken: &[Range<u64>]) -> Vec<usize> {
    let mut by_size: Vec<_> = (0..items.len()).collect();
    by_size.sort_by_key(|&index| (items[index].size, Reverse(index)));
    let mut queues = BTreeMap::<_, Vec<usize>>::new();
    by_size.into_iter().for_each(|index| queues.entry(Reverse(items[index].align)).or_default().push(index));
    let mut order = Vec::new();
    let mut end = 0;
    loop {
        let heads = queues.values_mut().filter_map(|queue| Some((first_fit(items[*queue.last()?], end, taken), queue)));
        let Some((start, Some(index))) = heads.min_by_key(|head| head.0).map(|(start, queue)| (start, queue.pop()))
        else {
            return order;
        };
        order.push(index);
        end = start.saturating_add(items[index].size);
    }
}

/// The best order, by the least end of each subset: an earlier end never makes what follows end later.
fn exact_order(items: &[Item], taken: &[Range<u64>]) -> Option<Vec<usize>> {
    // An item that leaves every alignment as it found it can go first without loss.
    let most_aligned = items.iter().map(|item| item.align).max()?;
    let is_neutral = |&index: &usize| taken.is_empty() && items[index].size.is_multiple_of(most_aligned);
    let (mut order, rest): (Vec<_>, Vec<_>) = (0..items.len()).partition(is_neutral);
    if rest.len() > EXACT_LIMIT {
        return None;
    }
    // For each subset, its least end and the member that then comes last.
    let mut best = vec![(0, 0); 1 << rest.len()];
    for subset in 1..best.len() {
        let ends = (0..rest.len()).filter(|bit| (subset >> bit) & 1 == 1).map(|bit| {
            let item = items[rest[bit]];
            (first_fit(item, best[subset ^ (1 << bit)].0, taken).saturating_add(item.size), bit)
        });
        best[subset] = ends.min()?;
    }
    let first_chosen = order.len();
    let mut subset = best.len() - 1;
    while subset != 0 {
        order.push(rest[best[subset].1]);
        subset ^= 1 << best[subset].1;
    }
    order[first_chosen..].reverse();
    Some(order)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn items(list: &[(u64, u64)]) -> Vec<Item> {
        list.iter().map(|&(size, align)| Item { size, align }).collect()
    }

    #[test]
    fn alignment_is_raised_only_where_it_is_free() {
        assert_eq!(pack(&items(&[(4, 4), (64, 4)]), &[]).offsets, [64, 0]);
        assert_eq!(pack(&items(&[(9, 1); 4]), &[]).end, 36);
        assert_eq!(pack(&items(&[(20, 4); 100]), &[]).end, 2000);
    }

    #[test]
    fn an_aligned_variable_of_odd_size_goes_last_if_that_saves_padding() {
        assert_eq!(pack(&items(&[(1, 16), (8, 8), (8, 8)]), &[]).end, 17);
    }

    #[test]
    fn gaps_between_taken_ranges_are_filled() {
        let packing = pack(&items(&[(64, 4), (8, 4)]), &[0..4, 16..32]);
        assert_eq!((packing.offsets, packing.end), (vec![32, 8], 96));
    }
}
