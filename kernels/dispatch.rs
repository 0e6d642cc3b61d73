//! Writes what the core would otherwise restate: the list of branches, their order for a single
//! pair, and which family serves which kind of column.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::Ident;

use super::branches::{Branch, CASCADE};
use super::families::Family;

/// The public `Branch` enum.
pub fn branch_enum() -> TokenStream {
    let variants = CASCADE.iter().map(|branch| {
        let (when, variant, name) = (format!(" {}", branch.when), variant(branch), branch.name);
        quote! { #[doc = #when] #variant = #name, }
    });
    quote! {
        named_enum! {
            /// A step of CPython's comparison of a float with an integer. The first that applies
            /// decides.
            ///
            /// ```
            /// use exactcmp::{Branch, pair};
            ///
            /// assert_eq!(pair::classify(1.5, 7), Some(Branch::Fits48));
            /// assert_eq!(Branch::Fits48.name(), "fits_48");
            /// ```
            pub enum Branch("branch") { #(#variants)* }
        }
    }
}

pub fn branch_of() -> TokenStream {
    let conditions = CASCADE.iter().map(|branch| (branch.applies_to_one)());
    let variants = CASCADE.iter().map(variant);
    quote! {
        /// The branch that decides a float against an integer or a decimal.
        #[inline]
        pub(crate) fn branch_of(float: Size, other: Size) -> Branch {
            match () {
                #(() if #conditions => Branch::#variants,)*
                () => unreachable!("the last branch applies to every pair"),
            }
        }
    }
}

pub fn with_family(families: &[Family]) -> TokenStream {
    let arms = families.iter().map(|family| {
        let kinds = family.kinds.iter().map(|kind| format_ident!("{kind}"));
        let (name, lane) = (format_ident!("{}", family.name), format_ident!("{}", family.lane));
        quote! { #(Kind::#kinds)|* => work.run::<#lane, _>(&#name::FAMILY), }
    });
    quote! {
        /// Runs `work` with the family of an integer kind.
        pub(crate) fn with_family<W: FamilyWork>(kind: Kind, work: W) -> W::Output {
            match kind {
                #(#arms)*
                Kind::F16 | Kind::F32 | Kind::F64 => unreachable!("floats are in no family"),
            }
        }
    }
}

fn variant(branch: &Branch) -> Ident {
    format_ident!("{}", camel_case(branch.name))
}

/// `fits_48` gives `Fits48`.
pub fn camel_case(name: &str) -> String {
    name.split('_').map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}
