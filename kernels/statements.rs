//! Turns an expression graph into the body of a Rust function.

use std::collections::BTreeMap;

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{format_ident, quote};

use super::vocabulary::{Expr, Mask, Node};

/// A `let` for each named or shared operation, then the array of results.
pub fn body(results: &[Mask]) -> TokenStream {
    let mut uses = BTreeMap::new();
    for result in results {
        count_uses(result.0, &mut uses);
    }
    let mut variables = BTreeMap::new();
    let mut taken = BTreeMap::<&str, usize>::new();
    let mut statements = Vec::new();
    for (&expr, &count) in &uses {
        if !matches!(expr.node(), Node::Call(..)) || (count == 1 && expr.name().is_none()) {
            continue;
        }
        let name = expr.name().unwrap_or("shared");
        let variable = match *taken.entry(name).and_modify(|number| *number += 1).or_insert(1) {
            1 => format_ident!("{name}"),
            number => format_ident!("{name}_{number}"),
        };
        let value = expression(expr, &variables);
        statements.push(quote! { let #variable = #value; });
        variables.insert(expr, variable);
    }
    let results = results.iter().map(|result| expression(result.0, &variables));
    quote! { #(#statements)* [#(#results),*] }
}

fn count_uses(expr: Expr, uses: &mut BTreeMap<Expr, usize>) {
    let count = uses.entry(expr).or_default();
    *count += 1;
    if let (1, Node::Call(_, operands)) = (*count, expr.node()) {
        for operand in operands {
            count_uses(operand, uses);
        }
    }
}

fn expression(expr: Expr, variables: &BTreeMap<Expr, Ident>) -> TokenStream {
    if let Some(variable) = variables.get(&expr) {
        return quote! { #variable };
    }
    match expr.node() {
        Node::Input(field) => {
            let field = format_ident!("{field}");
            quote! { lanes.#field }
        }
        Node::Limb(index) => {
            let index = Literal::usize_unsuffixed(index);
            quote! { lanes.limbs[#index] }
        }
        Node::Splat(bits) => {
            let digits = if bits < 2048 { bits.to_string() } else { format!("{bits:#x}") };
            let bits = syn::LitInt::new(&digits, Span::call_site());
            quote! { simd.splat(#bits) }
        }
        Node::Always(value) => quote! { simd.mask_splat(#value) },
        Node::Call(method, operands) => {
            let method = format_ident!("{method}");
            let operands = operands.into_iter().map(|operand| expression(operand, variables));
            quote! { simd.#method(#(#operands),*) }
        }
    }
}
