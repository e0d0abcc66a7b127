//! Who has used each piece of a page, and how, in 32 bits.

use std::iter::Peekable;
use std::ops::Range;

pub const PAGE_BYTES: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Read = 1,
    Write = 2,
    /// By an atomic that may meet any other such.
    Atomic = 3,
}

/// A claim has a ticket in its low bits, and above them the [`Use`] and these two flags. Zero is no claim.
pub(super) const TICKETS: u32 = (1 << USE_SHIFT) - 1;
const USE_SHIFT: u32 = 28;
const USES: u32 = 3 << USE_SHIFT;
/// Others of the ticket's workgroup have done the same since its last barrier.
const SEVERAL: u32 = 1 << 30;
/// Before that barrier, the workgroup used it in another way.
const MIXED: u32 = 1 << 31;
/// The ticket of several workgroups.
const EVERYONE: u32 = TICKETS;

/// A workgroup. Each of its members has a new ticket after every barrier.
#[derive(Debug, Default)]
pub struct Team {
    pub(super) members: u32,
    /// Empty until one is needed.
    pub(super) tickets: Range<u32>,
    past: Vec<Range<u32>>,
}

impl Team {
    pub fn new(members: u32) -> Team {
        Team { members, ..Team::default() }
    }

    pub fn pass_barrier(&mut self) {
        let tickets = std::mem::take(&mut self.tickets);
        match self.past.last_mut() {
            _ if tickets.is_empty() => {}
            Some(last) if last.end == tickets.start => last.end = tickets.end,
            _ => self.past.push(tickets),
        }
    }

    #[inline]
    fn once_held(&self, ticket: u32) -> bool {
        if self.past.last().is_some_and(|tickets| tickets.contains(&ticket)) {
            return true;
        }
        let place = self.past.partition_point(|tickets| tickets.end <= ticket);
        self.past.get(place).is_some_and(|tickets| tickets.contains(&ticket))
    }

    /// What a claim becomes by a member's access. None if the two may race.
    #[inline(always)]
    fn merge(&self, old: u32, member: u32, how: Use) -> Option<u32> {
        let own = self.tickets.start + member;
        let new = ((how as u32) << USE_SHIFT) | own;
        if old == 0 || old == new {
            return Some(new);
        }
        let ticket = old & TICKETS;
        let is_alike = (old ^ new) & USES == 0;
        let can_share = is_alike && how != Use::Write;
        if ticket == own && old & SEVERAL == 0 {
            Some(if is_alike { old } else { (old & !USES) | ((Use::Write as u32) << USE_SHIFT) })
        } else if self.tickets.contains(&ticket) {
            can_share.then_some(old | SEVERAL)
        } else if ticket != EVERYONE && self.once_held(ticket) {
            Some(new | if is_alike { old & MIXED } else { MIXED })
        } else {
            (can_share && old & MIXED == 0).then_some((old & USES) | EVERYONE)
        }
    }
}

/// It has a claim for each 256 bytes, until a smaller or misaligned access needs more.
#[derive(Default)]
pub(super) struct Page {
    claims: Box<[u32]>,
    /// Each is of two to this many bytes.
    grain: u32,
    pub is_written: bool,
    pub is_contested: bool,
}

impl Page {
    #[cold]
    fn refine(&mut self, grain: u32) {
        self.claims = match self.claims.is_empty() {
            true => vec![0; PAGE_BYTES >> grain].into(),
            false => (0..PAGE_BYTES >> grain).map(|index| self.claims[index >> (self.grain - grain)]).collect(),
        };
        self.grain = grain;
    }

    /// Takes accesses for as long as each is just one claim of this page, and cannot race. Tells whether it took any.
    #[inline(always)]
    pub fn claim_quickly(
        &mut self,
        base: usize,
        size: usize,
        accesses: &mut Peekable<impl Iterator<Item = (usize, u32)>>,
        team: &Team,
        how: Use,
    ) -> bool {
        let (claims, grain) = (&mut *self.claims, self.grain);
        let mut has_taken = false;
        while size == 1 << grain
            && let Some(&(offset, member)) = accesses.peek()
            // Rotating makes a misaligned offset too large.
            && let Some(claim) = claims.get_mut(offset.wrapping_sub(base).rotate_right(grain))
            && let Some(merged) = team.merge(*claim, member, how)
        {
            *claim = merged;
            has_taken = true;
            accesses.next();
        }
        has_taken
    }

    /// None if the access may race.
    #[inline(always)]
    pub fn claim(&mut self, bytes: Range<usize>, team: &Team, member: u32, how: Use) -> Option<()> {
        let grain = (bytes.start | bytes.end | 256).trailing_zeros();
        if self.claims.is_empty() || grain < self.grain {
            self.refine(grain);
        }
        match &mut self.claims[bytes.start >> self.grain..bytes.end >> self.grain] {
            [claim] => *claim = team.merge(*claim, member, how)?,
            claims @ [_, ..] if claims.iter().fold(0, |odd, claim| odd | (claim ^ claims[0])) == 0 => {
                claims.fill(team.merge(claims[0], member, how)?);
            }
            claims => {
                for claim in claims {
                    *claim = team.merge(*claim, member, how)?;
                }
            }
        }
        Some(())
    }
}
