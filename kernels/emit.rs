//! Writes one module of kernels for each type family. `src/compare/kernel.rs` has their types.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

use super::branches::{CASCADE, Verdict};
use super::dispatch::camel_case;
use super::families::{Family, Spelling};
use super::fused::{Partial, decimal, directed_rounding, two_halves};
use super::operands::{FloatFacts, IntegerFacts};
use super::statements::body;
use super::vocabulary::{RELATIONS, start_afresh};

pub fn family_module(family: &Family) -> TokenStream {
    start_afresh();
    let name = format_ident!("{}", family.name);
    let module = Module { family, limbs: Literal::usize_unsuffixed(family.limbs) };
    let cascade = module.cascade();
    let float = FloatFacts::new().value;
    let (fused, two_halves) = match (family.spelling, family.max_bits) {
        // Small integers widen to floats, and a head is not the whole value.
        (Spelling::Head, _) | (_, ..=53) => (None, None),
        (_, ..=64) => (Some(module.fused()), None),
        _ => (None, Some(module.partial("two_halves", two_halves::define_wide(float, family)))),
    };
    let decimal =
        family.stores_decimals.then(|| module.partial("decimal", decimal::define(float, family)));
    let optional = [
        ("fused", &fused),
        ("fused_bytes", &fused),
        ("two_halves", &two_halves),
        ("decimal", &decimal),
    ];
    let fields = optional.map(|(name, kernels)| {
        let (field, constant) = (format_ident!("{name}"), format_ident!("{}", name.to_uppercase()));
        match kernels {
            Some(_) => quote! { #field: Some(#constant) },
            None => quote! { #field: None },
        }
    });
    let limbs = &module.limbs;
    quote! {
        // A branch that decides nothing, like a 64-bit `equal_exponent`, ignores its rows.
        #[allow(unused_variables)]
        mod #name {
            use super::*;
            #cascade #fused #two_halves #decimal
            pub const FAMILY: Family<#limbs> = Family { cascade: CASCADE, #(#fields),* };
        }
    }
}

struct Module<'a> {
    family: &'a Family,
    limbs: Literal,
}

impl Module<'_> {
    /// A kernel for each branch that the family can reach, and the pass that chains them.
    fn cascade(&self) -> TokenStream {
        let (float, integer) = (FloatFacts::new(), IntegerFacts::new(self.family));
        let none = quote! { simd.mask_splat(false) };
        let (mut kernels, mut steps) = (Vec::new(), Vec::new());
        let mut claims = vec![none.clone(); CASCADE.len()];
        for (branch, claim) in CASCADE.iter().zip(&mut claims) {
            let Verdict { applies, undecided, order, is_covered } =
                (branch.define)(&float, &integer);
            if applies.constant() == Some(false) {
                continue;
            }
            let name = format_ident!("{}", branch.name);
            let origin = format!(" From kernels/branches/{name}.rs.");
            let masks = [&[applies, undecided], &order.0[..]].concat();
            let kernel = self.function(branch.name, "Simd", masks.len(), body(&masks));
            kernels.push(quote! { #[doc = #origin] #kernel });
            *claim = quote! { claim(simd, #name(simd, lanes), open) };
            if !is_covered {
                steps.push(
                    quote! { let later = overrule(simd, #name(simd, lanes), relation, later); },
                );
            }
            if applies.constant() == Some(true) {
                break;
            }
        }
        // Backwards, no branch need know which rows are still open.
        steps.reverse();
        let settle = self.relations(|index| {
            let index = Literal::usize_unsuffixed(index);
            self.sweep(2, quote! { pass(simd, lanes, #index) })
        });
        let claims = quote! { let open = &mut simd.mask_splat(true); [#(#claims),*] };
        let classify = self.sweep(CASCADE.len(), claims);
        let limbs = &self.limbs;
        quote! {
            #(#kernels)*
            #[inline(always)]
            #[allow(clippy::let_and_return)]
            fn pass<S: Simd>(simd: S, lanes: Lanes<S, #limbs>, relation: usize) -> [S::Mask; 2] {
                let later = [#none; 2];
                #(#steps)*
                later
            }
            const CASCADE: Cascade<#limbs> =
                Cascade { settle: #settle, classify: #classify };
        }
    }

    /// Kernels for every row, by each of the two methods for 64-bit integers.
    fn fused(&self) -> TokenStream {
        let float = FloatFacts::new().value;
        let anywhere = two_halves::define(float, self.family).0;
        let directed = directed_rounding::define(float, self.family).0;
        let names = RELATIONS.map(|relation| format_ident!("Fused{}", camel_case(relation)));
        let kernels = names.iter().enumerate().map(|(index, name)| {
            self.kernel(name, 1, body(&[anywhere[index]]), Some(body(&[directed[index]])))
        });
        let bits = self.relations(|index| {
            let name = &names[index];
            quote! { sweep::<#name, 1, 1> }
        });
        let bytes = self.relations(|index| {
            let name = &names[index];
            quote! { sweep_bytes::<#name, 1> }
        });
        quote! {
            #(#kernels)*
            /// From kernels/fused/two_halves.rs and kernels/fused/directed_rounding.rs.
            const FUSED: Relations<1, 1> = #bits;
            const FUSED_BYTES: ByRelation<ByteSweep<1>> = #bytes;
        }
    }

    /// Kernels that leave the rows outside their range pending.
    fn partial(&self, name: &str, Partial { covers, order }: Partial) -> TokenStream {
        let kernels = self.relations(|index| self.sweep(2, body(&[order.0[index], !covers])));
        let origin = format!(" From kernels/fused/{name}.rs.");
        let (name, limbs) = (format_ident!("{}", name.to_uppercase()), &self.limbs);
        quote! {
            #[doc = #origin]
            const #name: Relations<#limbs, 2> = #kernels;
        }
    }

    fn relations(&self, sweep: impl Fn(usize) -> TokenStream) -> TokenStream {
        let names = RELATIONS.map(|relation| format_ident!("{relation}"));
        let sweeps = (0..RELATIONS.len()).map(sweep);
        quote! { ByRelation { #(#names: #sweeps),* } }
    }

    /// A function pointer that runs `body` over a tile, on the instruction set it is given.
    fn sweep(&self, masks: usize, body: TokenStream) -> TokenStream {
        let kernel = self.kernel(&format_ident!("Generated"), masks, body, None);
        let (limbs, masks) = (&self.limbs, Literal::usize_unsuffixed(masks));
        quote! {{ #kernel sweep::<Generated, #limbs, #masks> }}
    }

    fn kernel(
        &self,
        name: &Ident,
        masks: usize,
        body: TokenStream,
        directed: Option<TokenStream>,
    ) -> TokenStream {
        let run = self.function("run", "Simd", masks, body);
        let directed =
            directed.map(|body| self.function("run_directed", "DirectedRounding", masks, body));
        let (limbs, masks) = (&self.limbs, Literal::usize_unsuffixed(masks));
        quote! {
            struct #name;
            impl Kernel<#limbs, #masks> for #name { #run #directed }
        }
    }

    fn function(&self, name: &str, bound: &str, masks: usize, body: TokenStream) -> TokenStream {
        let (name, bound) = (format_ident!("{name}"), format_ident!("{bound}"));
        let (limbs, masks) = (&self.limbs, Literal::usize_unsuffixed(masks));
        quote! {
            #[inline(always)]
            fn #name<S: #bound>(simd: S, lanes: Lanes<S, #limbs>) -> [S::Mask; #masks] { #body }
        }
    }
}
