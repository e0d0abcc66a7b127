//! Code object versions that today's LLVM no longer makes. `data/old.ll` is their source.

use gcnsim_isa::*;
use gcnsim_object::*;
use gcnsim_object::{Hidden, HiddenSlot};

pub const OLD: [(u8, &[u8]); 2] = [(2, include_bytes!("data/version-2.o")), (3, include_bytes!("data/version-3.o"))];

#[test]
fn versions_2_and_3_load_with_their_arguments() {
    for (version, bytes) in OLD {
        let object = CodeObject::parse(bytes, None).unwrap();
        let again = CodeObject::parse(&assemble(&object.listing(), None, None).unwrap(), None).unwrap();
        assert_eq!((&again.image, &again.kernels), (&object.image, &object.kernels));
        let kernel = object.kernel("old").unwrap();
        assert_eq!((object.version, object.processor), (version, Processor::GFX803));
        assert_eq!((kernel.entry, object.code[0].start), if version == 2 { (256, 256) } else { (0, 0) });
        assert_eq!((kernel.descriptor.lds_bytes, kernel.max_group_items), (100, Some(128)));
        let places: Vec<_> =
            kernel.parameters.iter().flatten().map(|parameter| (parameter.place, parameter.size)).collect();
        assert_eq!(places, [(Place::Offset(0), 8), (Place::Offset(8), 2), (Place::Offset(16), 8)]);
        assert_eq!(
            kernel.hidden.as_ref().unwrap()[2],
            HiddenSlot { kind: Hidden::GlobalOffset(2), offset: 40, size: 8 }
        );
    }
}
