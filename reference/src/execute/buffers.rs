//! The addresses that buffer descriptors give.

use gcnsim_isa::{BufferRangeCheck, Features};

use super::Executor;
use crate::report::Stop;
use crate::routine::{BufferForm, Step};
use crate::value::{Scalar, Tag, lanes};

impl Executor<'_, '_> {
    pub(super) fn buffer_address(
        &mut self,
        step: &Step,
        form: BufferForm,
        size: u32,
        is_atomic: bool,
    ) -> Result<(), Stop> {
        for lane in lanes(self.frame.active) {
            let pointer = self.in_buffer(step, lane, form, size, false, is_atomic)?;
            if (is_atomic || form == BufferForm::Scalar) && !(pointer.bits as u64).is_multiple_of(size.into()) {
                self.undefined(lane, || "a buffer atomic or a scalar buffer load is misaligned".into())?;
            }
            self.output(step).set(lane, pointer);
        }
        Ok(())
    }

    /// From the step's first seven operands. With `has_format`, the instruction brings its own. `is_whole` says that
    /// the range check takes more than a dword at once.
    pub(super) fn in_buffer(
        &mut self,
        step: &Step,
        lane: usize,
        form: BufferForm,
        size: u32,
        has_format: bool,
        is_whole: bool,
    ) -> Result<Scalar, Stop> {
        let mut words = [0; 7];
        for (position, word) in words.iter_mut().enumerate() {
            *word = self.decided(self.input(step, position, lane), lane, "a buffer's descriptor or offset")? as u64;
        }
        let [low, high, records, options, mut index, offset, scalar_offset] = words;
        let cpu = self.launch.options.target.processor;
        let field = |word: u64, first: u32, bits: u32| (word >> first) & ((1 << bits) - 1);
        let is_vector = form != BufferForm::Scalar;
        let swizzles = is_vector && field(high, 31, 1) != 0;
        let adds_lane = is_vector && field(options, 23, 1) != 0;
        let data_format = field(options, 15, 4);
        let base = (field(high, 0, 16) << 32) | low;
        let stride = field(high, 16, 14);
        let size = u64::from(size);
        if is_vector && data_format == 0 && !adds_lane && !has_format {
            return Ok(Scalar::exact(Tag::DROPPED.at(0)));
        }
        if adds_lane {
            if data_format != 0 && cpu.has(Features::ADD_TID_EXTENDS_STRIDE) {
                self.give_up(lane, || "a descriptor adds the lane, and its format may be a part of its stride".into());
            }
            index += lane as u64;
        }

        let mut within = index * stride + offset;
        if swizzles {
            // Elements of a few bytes are interleaved among a run of records.
            let element = if cpu.has(Features::SWIZZLE_ELEMENT_SIZE) { 2 << field(options, 19, 2) } else { 4 };
            let run = 8 << field(options, 21, 2);
            within =
                (index / run * stride + offset / element * element) * run + index % run * element + offset % element;
            if offset % element + size > element {
                self.undefined(lane, || "an access spans the elements of a swizzled buffer".into())?;
            }
        }
        let is_indexed = form == BufferForm::Indexed;
        let holds = |end: u64| match cpu.buffer_range_check {
            _ if !is_vector => end <= records * stride.max(1),
            // That is how private memory is described, which has no limit.
            _ if adds_lane && !is_indexed && !cpu.has(Features::PRIVATE_MEMORY_RANGE_CHECKED) => true,
            BufferRangeCheck::Strided if stride == 0 => end <= records,
            BufferRangeCheck::Strided => index < records && (offset < stride || !(is_indexed || adds_lane)),
            BufferRangeCheck::Swizzled if stride != 0 && swizzles => index < records && offset < stride,
            BufferRangeCheck::Indexed if stride != 0 && is_indexed => index < records,
            _ => end + scalar_offset <= records,
        };
        let is_inside = holds(within + size);
        let is_strided = cpu.buffer_range_check == BufferRangeCheck::Strided && is_indexed && stride != 0;
        if is_strided && index < records && (stride..stride + 12).contains(&offset) {
            self.give_up(lane, || "an access may lie partly in its record".into());
        }
        let wraps_inside = !is_inside && holds(u64::from(within as u32) + size);
        if wraps_inside || offset + scalar_offset > u32::MAX.into() {
            self.give_up(lane, || "an offset in a buffer is past 32 bits".into());
        }
        if !is_whole && size > 4 && !is_inside && holds(within + 4) {
            self.give_up(lane, || "an access lies partly in its buffer".into());
        }
        if !is_inside && records != 0 && self.extent(Tag::NONE, base).is_none() {
            self.give_up(lane, || "a descriptor points at no buffer".into());
        } else if !is_inside && swizzles && holds(offset + size) {
            self.give_up(lane, || "an access lies in its buffer only before it is swizzled".into());
        }
        let address = base + within + scalar_offset;
        if is_inside && is_vector && !cpu.has(Features::UNALIGNED_BUFFER_ACCESS) && !address.is_multiple_of(size.min(4))
        {
            self.undefined(lane, || format!("a buffer access is misaligned, which {cpu} cannot do"))?;
        }
        Ok(Scalar::exact(if is_inside { Tag::NONE.at(address) } else { Tag::DROPPED.at(0) }))
    }
}
