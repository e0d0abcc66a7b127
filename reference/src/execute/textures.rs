//! Accesses through the texture unit. Its conversions, addressing and filters are shared with the simulator.

use gcnsim_ir::Space;
use gcnsim_isa::{Features, ImageKind};
use gcnsim_texture::{Address, ElementFormat, Footprint, Image, Number, Problem, Request, Sampler, Selects};

use super::Executor;
use super::pointers::flat_address;
use crate::contract::Roots;
use crate::report::Stop;
use crate::routine::{Access, Channels, ImageStep, Step, TypedBuffer};
use crate::value::{Cause, Definedness, Scalar, Shape, Tag, lanes};

const DESCRIPTOR_DWORDS: usize = 8;

fn element_access(format: ElementFormat, roots: Roots) -> Access {
    let shape = Shape::integer(8 * format.bytes());
    Access { space: Space::GLOBAL, shape, offset: 0, align: 1, volatile: false, atomic: None, roots }
}

/// Why a result that hangs on all these values is not known, if it is not.
fn doubt(values: impl IntoIterator<Item = Scalar>) -> Option<Cause> {
    let inexact = values.into_iter().filter(|value| !value.is_exact());
    inexact.map(|value| value.state.cause().unwrap_or(Cause::Choice)).max()
}

fn with_doubt(bits: u128, width: u32, doubt: Option<Cause>) -> Scalar {
    doubt.map_or(Scalar::exact(bits), |cause| Scalar::open(bits, width, cause))
}

impl Executor<'_, '_> {
    /// Gives None where a check goes on.
    fn settled<T>(&mut self, result: Result<T, Problem>, lane: usize) -> Result<Option<T>, Stop> {
        match result {
            Ok(value) => Ok(Some(value)),
            Err(Problem::Invalid(cause)) => self.undefined(lane, || cause).map(|()| None),
            Err(unsupported) => Err(self.unsupported(unsupported.to_string())),
        }
    }

    fn words<const N: usize>(&mut self, step: &Step, first: usize, lane: usize) -> Result<[u32; N], Stop> {
        let mut words = [0; N];
        for (index, word) in words.iter_mut().enumerate() {
            *word = self.decided(self.input(step, first + index, lane), lane, "a descriptor")? as u32;
        }
        Ok(words)
    }

    /// The results past those given are unspecified.
    fn give_channels(
        &mut self,
        step: &Step,
        lane: usize,
        channels: Channels,
        values: &[u32],
        number: Number,
        doubt: Option<Cause>,
    ) {
        for index in 0..step.results.len() {
            let width = if channels.is_narrow { 16 } else { 32 };
            let value = values.get(index).map(|&value| if channels.is_narrow { number.narrow(value) } else { value });
            let scalar = value.map_or(Scalar::unspecified(0, width), |value| with_doubt(value.into(), width, doubt));
            self.result(step, index).set(lane, scalar);
        }
    }

    /// The data of a store, which are the step's last operands.
    fn taken_channels(
        &self,
        step: &Step,
        lane: usize,
        channels: Channels,
        number: Number,
    ) -> (Vec<u32>, Option<Cause>) {
        let values = (step.operands.len() - channels.count..step.operands.len()).map(|at| self.input(step, at, lane));
        let widen =
            |value: Scalar| if channels.is_narrow { number.widen(value.bits as u32) } else { value.bits as u32 };
        (values.clone().map(widen).collect(), doubt(values))
    }

    pub(super) fn typed_buffer(&mut self, step: &Step, buffer: TypedBuffer) -> Result<(), Stop> {
        let TypedBuffer { channels, roots, .. } = buffer;
        let is_store = step.results.is_empty();
        for lane in lanes(if is_store { self.writers() } else { self.frame.active }) {
            let [.., options]: [u32; 4] = self.words(step, 0, lane)?;
            let format = match buffer.format {
                Some(format) => ElementFormat::of_instruction(format & 15, (format >> 4) & 7),
                None => ElementFormat::new((options >> 15) & 15, (options >> 12) & 7, Selects::of(options)),
            };
            let Some(mut format) = self.settled(format, lane)? else {
                self.give_channels(step, lane, channels, &[], Number::Uint, None);
                continue;
            };
            if self.launch.options.target.processor.has(Features::UNSIGNED_ALPHA_BUG) {
                format = format.with_unsigned_alpha();
            }
            let pointer = self.in_buffer(step, lane, buffer.form, format.bytes(), buffer.format.is_some(), true)?;
            let access = element_access(format, roots);
            if is_store {
                let (data, doubt) = self.taken_channels(step, lane, channels, format.number);
                let element = format.encode(std::array::from_fn(|channel| data.get(channel).copied()));
                self.store_lane(pointer, with_doubt(element, access.shape.width, doubt), &access, lane)?;
            } else {
                let element = self.load_lane(pointer, &access, lane)?;
                self.give_channels(step, lane, channels, &format.decode(element.bits), format.number, doubt([element]));
            }
        }
        Ok(())
    }

    /// None for an unbound image, and where a check goes on after a fault.
    fn request(&mut self, step: &Step, image: &ImageStep, lane: usize) -> Result<Option<Request>, Stop> {
        let operation = image.access.operation;
        let words = self.words(step, 0, lane)?;
        let sampler = Sampler(if operation.samples() { self.words(step, DESCRIPTOR_DWORDS, lane)? } else { [0; 4] });
        let base = Image::base_of(words);
        let decoded = match Image::decode(words, self.launch.options.target.processor) {
            Ok(None) => return Ok(None),
            _ if self.extent(Tag::NONE, flat_address(base.into(), Space::GLOBAL)).is_none() => {
                Err(Problem::Invalid(format!("an image's descriptor points at {base:#x}, where there is no buffer")))
            }
            decoded => decoded,
        };
        let Some(Some(described)) = self.settled(decoded, lane)? else { return Ok(None) };
        let dimension = image.access.dimension;
        let request = Request {
            operation,
            image: described,
            dimension,
            sampler,
            is_unnormalized: image.is_unnormalized,
            dmask: image.dmask,
        };
        let is_query = operation.kind == ImageKind::Size;
        let checked = match described.addressed_as(dimension.is_layered()) {
            own if own == dimension || is_query => request.check(),
            own => Err(Problem::Invalid(format!("a `{}` image is accessed as `{}`", own.name(), dimension.name()))),
        };
        Ok(self.settled(checked, lane)?.map(|()| request))
    }

    /// With each float that is only bounded at its least (0) or its greatest (1), or as it is.
    fn image_address(
        &self,
        step: &Step,
        image: &ImageStep,
        lane: usize,
        end: Option<usize>,
    ) -> (Address, Option<Cause>) {
        let operation = image.access.operation;
        let first = DESCRIPTOR_DWORDS + if operation.samples() { 4 } else { 0 };
        let mut address = Address::default();
        let mut open = None;
        for (position, &field) in (first..).zip(&image.fields) {
            let value = self.input(step, position, lane);
            let bits = match value.state {
                Definedness::Float(bounds) if let Some(ends) = bounds.end_bits() => {
                    end.map_or(value.bits as u64, |end| ends[end])
                }
                _ => {
                    open = open.max(doubt([value]));
                    value.bits as u64
                }
            };
            address.set(operation, field, bits as u32);
        }
        (address, open)
    }

    fn footprint(
        &mut self,
        step: &Step,
        image: &ImageStep,
        request: &Request,
        lane: usize,
    ) -> Result<(Footprint, Option<Cause>), Stop> {
        let (mut address, mut open) = self.image_address(step, image, lane, None);
        let mut ends = [0, 1].map(|end| self.image_address(step, image, lane, Some(end)).0);
        if request.needs_quad() {
            let quad = [0, 1, 2].map(|index| (lane & !3) + index);
            let neighbours = quad.map(|lane| self.image_address(step, image, lane, None));
            let is_known = |(index, &lane): (usize, &usize)| {
                let own = neighbours[index];
                (self.frame.active >> lane) & 1 != 0 && own == (self.image_address(step, image, lane, Some(0)).0, None)
            };
            if !quad.iter().enumerate().all(is_known) {
                open = open.max(Some(Cause::Choice));
            }
            ends.iter_mut().chain([&mut address]).for_each(|own| own.derive(neighbours.each_ref().map(|(it, _)| it)));
        }
        let footprint = self.settled(request.footprint(&address), lane)?.unwrap_or_default();
        if ends.iter().any(|end| *end != address && request.footprint(end).as_ref() != Ok(&footprint)) {
            open = open.max(Some(Cause::Unbounded));
        }
        if !request.operation.samples() && self.launch.is_source() && footprint.taps.iter().any(|tap| tap.0.is_none()) {
            self.undefined(lane, || "an image is accessed outside its bounds, with no sampler".into())?;
        }
        Ok((footprint, open))
    }

    /// For an atomic, it only gives the texel's address.
    pub(super) fn image(&mut self, step: &Step, image: &ImageStep) -> Result<(), Stop> {
        let kind = image.access.operation.kind;
        let is_store = step.results.is_empty();
        let dropped = Scalar::exact(Tag::DROPPED.at(0));
        for lane in lanes(if is_store { self.writers() } else { self.frame.active }) {
            let Some(request) = self.request(step, image, lane)? else {
                let count = if kind == ImageKind::Gather { 4 } else { image.dmask.count_ones() as usize };
                match kind {
                    ImageKind::Atomic(_) => self.output(step).set(lane, dropped),
                    _ => self.give_channels(step, lane, image.channels, &[0; 4][..count], Number::Uint, None),
                }
                continue;
            };
            let format = request.image.format;
            let access = element_access(format, image.roots);
            let (footprint, open) = self.footprint(step, image, &request, lane)?;
            let pointer = |tap: &(Option<u64>, f64)| tap.0.map_or(dropped, |address| Scalar::exact(address.into()));
            if request.operation.writes() {
                let texel = with_doubt(footprint.taps.first().map_or(dropped, pointer).bits, 64, open);
                if !is_store {
                    if image.atomic_bytes != format.bytes() {
                        self.undefined(lane, || "an image atomic has another size than the texels".into())?;
                    }
                    self.output(step).set(lane, texel);
                    continue;
                }
                let (data, open) = self.taken_channels(step, lane, image.channels, format.number);
                // A mask with more channels than the data takes the rest from whatever registers follow.
                let is_short = data.len() < image.dmask.count_ones() as usize || image.dmask == 0;
                let open = open.max(is_short.then_some(Cause::Choice));
                self.store_lane(texel, with_doubt(request.element(&data), access.shape.width, open), &access, lane)?;
                continue;
            }
            let elements = footprint.taps.iter().map(|tap| self.load_lane(pointer(tap), &access, lane));
            let elements = elements.collect::<Result<Vec<Scalar>, Stop>>()?;
            let values = request.resolve(&footprint, &elements.iter().map(|it| it.bits).collect::<Vec<_>>());
            let number = if kind == ImageKind::Size { Number::Uint } else { format.number };
            self.give_channels(step, lane, image.channels, &values, number, open.max(doubt(elements)));
        }
        Ok(())
    }
}
