//! A set-associative cache that keeps tags and arrival times, and no data.

pub const LINE_BYTES: u64 = 64;
const WAYS: usize = 4;

/// The cycle at which a line's data is there for a wavefront, and whether it has been written.
#[derive(Clone, Copy, Debug, Default)]
pub struct Line(u64);

impl Line {
    #[inline(always)]
    pub fn new(arrives: u64, is_dirty: bool) -> Line {
        Line((arrives << 1) | u64::from(is_dirty))
    }

    #[inline(always)]
    pub fn arrives(self) -> u64 {
        self.0 >> 1
    }

    #[inline(always)]
    pub fn is_dirty(self) -> bool {
        self.0 & 1 != 0
    }
}

/// The most recently used way comes first. A tag is one more than its line's number, so that zero is an empty way.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
struct Set {
    tags: [u64; WAYS],
    lines: [Line; WAYS],
}

#[derive(Clone, Debug)]
pub struct Cache(Vec<Set>);

impl Cache {
    pub fn new(bytes: u64) -> Self {
        Cache(vec![Set::default(); (bytes / LINE_BYTES / WAYS as u64).max(1) as usize])
    }

    /// The line with this number, and whether it was there. If not, it has replaced the least recently used.
    #[inline(always)]
    pub fn touch(&mut self, number: u64) -> (&mut Line, bool) {
        // Fibonacci hashing spreads neighbouring lines, and those a power of two apart, over any number of sets.
        let hash = number.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        let index = (hash * self.0.len() as u64) >> 32;
        let Set { tags, lines } = &mut self.0[index as usize];
        let mut tag = number + 1;
        let mut line = Line::default();
        for way in 0..WAYS {
            std::mem::swap(&mut tag, &mut tags[way]);
            std::mem::swap(&mut line, &mut lines[way]);
            if tag == number + 1 {
                lines[0] = line;
                return (&mut lines[0], true);
            }
        }
        (&mut lines[0], false)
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
        *cache.touch(0).0 = Line::new(7, false);
        assert_eq!(hits(&mut cache, [1, 2, 3, 0, 4].into_iter()), 1);
        assert_eq!(cache.touch(0).0.arrives(), 7);
        assert!(!cache.touch(1).1);
    }
}
