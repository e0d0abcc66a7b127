//! What memory instructions tell an observer.

use gcnsim_isa::Processor;
use gcnsim_launch::{AddressSpace, Dispatch, Export, Grid};
use gcnsim_sim::{AccessKind, AccessKind::*, MemoryAccess, Observer, RunOptions, SimdLevel, Space, Space::*, View};

use crate::harness;

/// The space, the kind, the lanes in and out of range, the low half of lane 0's address, and the size.
type Seen = (Space, AccessKind, u64, u64, u32, u32);

struct Log(Vec<Seen>);

impl Observer for Log {
    fn access(&mut self, _: &View, access: &MemoryAccess) {
        assert_eq!(access.data.is_empty(), access.kind == Read);
        self.0.push((access.space, access.kind, access.lanes, access.out_of_range, access.low[0], access.bytes));
    }
}

fn accesses(text: &str) -> Vec<Seen> {
    let program = harness::parse(Processor::GFX900, &format!("s_mov_b64 exec, 3; v_lshlrev_b32 v1, 11, v0; {text}"));
    let mut log = Log(Vec::new());
    let finished =
        harness::run(&harness::device(Processor::GFX900, SimdLevel::best(), &program), |_| (), Some(&mut log));
    assert_eq!(finished.fault, None);
    log.0
}

#[test]
fn every_family_reports_its_accesses() {
    assert_eq!(accesses("ds_read2_b64 v[4:7], v1 offset1:2"), [(Lds, Read, 1, 2, 0, 8), (Lds, Read, 1, 2, 16, 8)]);
    assert_eq!(accesses("ds_add_u32 v2, v0 gds"), [(Gds, Atomic, 3, 0, 0xfffc, 4)]);
    assert_eq!(accesses("s_load_dwordx8 s[0:7], s[40:41], 0x20"), [(Scalar, Read, 1, 0, 32, 32)]);
    assert_eq!(accesses("global_store_short v2, v0, s[40:41] offset:6"), [(Global, Write, 3, 0, 6, 2)]);
    assert_eq!(accesses("buffer_load_dword v2, v1, s[40:43], 0 offen"), [(Global, Read, 1, 2, 0, 4)]);
    let private = [(Scratch, Write, 3, 0, 256, 4), (Scratch, Write, 3, 0, 512, 4)];
    assert_eq!(accesses("buffer_store_dwordx2 v[0:1], off, s[44:47], 0 offset:4"), private);
    assert_eq!(
        accesses("buffer_load_dword off, s[40:43], 0 lds"),
        [(Global, Read, 3, 0, 0, 4), (Lds, Write, 0, 3, 0xffff, 4)]
    );
}

#[test]
fn no_access_is_made_without_lanes_or_between_them() {
    assert_eq!(accesses("ds_bpermute_b32 v2, v1, v0; s_mov_b64 exec, 0; ds_read_b32 v2, v1"), []);
}

#[test]
fn the_exports_of_every_wavefront_are_seen() {
    struct Exports(Vec<(u32, u32, Export)>);

    impl Observer for Exports {
        fn export(&mut self, view: &View, export: &Export) {
            self.0.push((view.wave.group(), view.wave.index(), export.clone()));
        }
    }

    let program = harness::parse(Processor::GFX900, "s_mov_b64 exec, 5; v_mov_b32 v1, 7; exp mrt1 off, v1, off, off");
    let device = harness::device(Processor::GFX900, SimdLevel::best(), &program);
    let mut dispatch = Dispatch::new(gcnsim_object::FRAGMENT_NAME, Grid::new(&[256], &[128], &[]).unwrap(), Vec::new());
    dispatch.threads = 1;
    let mut buffers = AddressSpace::default();
    let (outcome, observers) =
        device.run_observed(&dispatch, &mut buffers, &RunOptions::default(), || Exports(Vec::new())).unwrap();
    let mut values = vec![0; 64];
    values[..3].copy_from_slice(&[7, 0, 7]);
    let export = Export { target: "mrt1".into(), exec: 5, values: [None, Some(values), None, None] };
    let seen: Vec<_> = observers.into_iter().flat_map(|observer| observer.0).collect();
    assert_eq!(seen, [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(group, wave)| (group, wave, export.clone())));
    assert_eq!(outcome.exports, [export]);
}
