//! A set-associative cache that keeps tags and arrival times, and no data.

pub const LINE_BYTES: u64 = 64;
const WAYS: usize = 4;

#[derive(Clone, Copy, Debug, Default)]
pub struct Line {
    /// One more than the line's number, so that zero is an empty way.
    tag: u64,
    /// The cycle at which its data is there for a wavefront, which a hit on a line still on its way waits for.
    pub arrives: u64,
    pub dirty: bool,
}

/// Each set holds its most recently used line first.
#[derive(Clone, Debug)]
pub struct Cache(Vec<[Line; WAYS]>);

impl Cache {
    pub fn new(bytes: u64) -> Self {
        Cache(vec![[Line::default(); WAYS]; (bytes / LINE_BYTES / WAYS as u64).max(1) as usize])
    }

    /// The line with this number, and whether it was there. If not, it has replaced the least recently used.
    pub fn touch(&mut self, number: u64) -> (&mut Line, bool) {
        // Fibonacci hashing spreads neighbouring lines, and those a power of two apart, over any number of sets.
        let hash = number.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        let index = (hash * self.0.len() as u64) >> 32;
        let set = &mut self.0[index as usize];
        let mut carried = Line { tag: number + 1, ..Line::default() };
        let mut hit = false;
        for way in set.iter_mut() {
            carried = std::mem::replace(way, carried);
            hit = carried.tag == number + 1;
            if hit {
                break;
            }
        }
        if hit {
            set[0] = carried;
        }
        (&mut set[0], hit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hits(cache: &mut Cache, lines: impl Iterator<Item = u64>) -> usize {
        lines.filter(|&line| cache.touch(line).1).count()
    }

    #[test]
    fn keeps_what_fits_and_loses_what_does_not() {
        let mut cache = Cache::new(16 << 10);
        assert_eq!(hits(&mut cache, 1000..1128), 0);
        assert_eq!(hits(&mut cache, 1000..1128), 128);
        assert_eq!(hits(&mut cache, 5000..5512), 0);
        assert_eq!(hits(&mut cache, 1000..1128), 0);
    }

    #[test]
    fn replaces_the_least_recently_used() {
        let mut cache = Cache::new(LINE_BYTES * WAYS as u64);
        cache.touch(0).0.arrives = 7;
        assert_eq!(hits(&mut cache, [1, 2, 3, 0, 4].into_iter()), 1);
        assert_eq!(cache.touch(0).0.arrives, 7);
        assert!(!cache.touch(1).1);
    }
}
