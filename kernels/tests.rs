use super::dispatch::with_family;
use super::emit::family_module;
use super::families::{FAMILIES, Family, Spelling};
use super::vocabulary::{Mask, Word};
use super::{generate, source};

/// The functions and constants in a family's module.
fn items(family: &Family) -> Vec<String> {
    let file = syn::parse2::<syn::File>(family_module(family)).unwrap();
    let [syn::Item::Mod(module)] = &file.items[..] else { panic!("expected one module") };
    let names = module.content.iter().flat_map(|(_, items)| items).filter_map(|item| match item {
        syn::Item::Fn(function) => Some(function.sig.ident.to_string()),
        syn::Item::Const(constant) => Some(constant.ident.to_string()),
        _ => None,
    });
    names.collect()
}

#[test]
fn a_family_gets_only_the_branches_it_can_reach() {
    let of = |name| items(FAMILIES.iter().find(|family| family.name == name).unwrap()).join(" ");
    assert_eq!(of("narrow"), "non_finite sign fits_48 pass CASCADE FAMILY");
    assert_eq!(
        of("uint64"),
        "non_finite sign fits_48 exponent equal_exponent pass CASCADE FUSED FUSED_BYTES FAMILY"
    );
    assert_eq!(
        of("big"),
        "non_finite sign huge fits_48 exponent equal_exponent pass CASCADE FAMILY"
    );
}

#[test]
fn a_new_row_is_a_new_family() {
    let int2048 = Family {
        name: "int2048",
        kinds: &["I2048"],
        lane: "i2048",
        spelling: Spelling::Signed,
        limbs: 32,
        max_bits: 2048,
        stores_decimals: true,
    };
    assert_eq!(
        items(&int2048).join(" "),
        "non_finite sign huge fits_48 exponent equal_exponent pass CASCADE TWO_HALVES DECIMAL FAMILY"
    );
    assert!(source(family_module(&int2048)).unwrap().contains("lanes.limbs[31]"));
    let dispatch = source(with_family(&[int2048])).unwrap();
    assert!(dispatch.contains("Kind::I2048 => work.run::<i2048, _>(&int2048::FAMILY)"));
}

#[test]
fn a_family_is_written_the_same_alone_or_after_others() {
    let last = source(family_module(FAMILIES.last().unwrap())).unwrap();
    let (_header, module) = last.split_once("\n\n").unwrap();
    let [_, (_, kernels)] = generate().unwrap();
    assert!(kernels.ends_with(module));
}

#[test]
fn constant_masks_fold() {
    let (unknown, yes, no) = (Word::limb(0).is_zero(), Mask::always(true), Mask::always(false));
    assert_eq!([unknown & yes, no | unknown, unknown ^ no], [unknown; 3]);
    assert_eq!([unknown & no, yes | unknown, yes ^ unknown], [no, yes, !unknown]);
}
