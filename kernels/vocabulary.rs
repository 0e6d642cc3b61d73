//! The language of kernel definitions: typed expressions over one SIMD vector of rows.
//!
//! Each operation stands for the method of the same name on the core's `Simd` trait. Equal
//! expressions are one node, and masks that are constant for a family fold away.

use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, BitXor, Not, Shl, Shr, Sub};

/// A node of the expression graph. Operands always have smaller numbers than their users.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Expr(usize);

#[derive(Clone, PartialEq, Debug)]
pub enum Node {
    /// A field of the kernel's `lanes` argument.
    Input(&'static str),
    Limb(usize),
    Splat(u64),
    Always(bool),
    Call(&'static str, Vec<Expr>),
}

thread_local! {
    // Held here rather than passed around so that definitions can use plain operators.
    static GRAPH: RefCell<Vec<(Node, Option<&'static str>)>> = const { RefCell::new(Vec::new()) };
}

impl Expr {
    fn of(node: Node) -> Self {
        GRAPH.with_borrow_mut(|graph| {
            let known = graph.iter().position(|(other, _)| *other == node);
            Self(known.unwrap_or_else(|| {
                graph.push((node, None));
                graph.len() - 1
            }))
        })
    }

    pub fn node(self) -> Node {
        GRAPH.with_borrow(|graph| graph[self.0].0.clone())
    }

    pub fn name(self) -> Option<&'static str> {
        GRAPH.with_borrow(|graph| graph[self.0].1)
    }

    fn named(self, name: &'static str) -> Self {
        GRAPH.with_borrow_mut(|graph| graph[self.0].1 = Some(name));
        self
    }
}

/// Forgets every expression, so that one family's output does not depend on the ones before it.
pub fn start_afresh() {
    GRAPH.take();
}

fn call<const N: usize>(method: &'static str, operands: [Expr; N]) -> Expr {
    Expr::of(Node::Call(method, operands.to_vec()))
}

/// An f64 in each lane.
#[derive(Clone, Copy)]
pub struct Float(pub Expr);

/// 64 bits in each lane. Arithmetic wraps, and a shift by 64 or more gives zero.
#[derive(Clone, Copy)]
pub struct Word(pub Expr);

/// A truth value in each lane.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Mask(pub Expr);

/// The names of the relations, as the core's `Relations` has them.
pub const RELATIONS: [&str; 5] = ["eq", "lt", "lt_eq", "gt", "gt_eq"];

/// Where each of `RELATIONS` holds between the float and the other side. None holds for NaN.
#[derive(Clone, Copy)]
pub struct Order(pub [Mask; 5]);

impl Order {
    /// Two values known to differ.
    pub fn unequal(less: Mask, greater: Mask) -> Self {
        Self([Mask::always(false), less, less, greater, greater])
    }

    pub fn of(left: Float, right: Float) -> Self {
        Self([left.eq(right), left.lt(right), left.le(right), right.lt(left), right.le(left)])
    }
}

pub fn float(value: f64) -> Float {
    word(value.to_bits()).as_float()
}

pub fn word(value: u64) -> Word {
    Word(Expr::of(Node::Splat(value)))
}

impl Float {
    pub fn input(field: &'static str) -> Self {
        Self(Expr::of(Node::Input(field)))
    }

    pub fn named(self, name: &'static str) -> Self {
        Self(self.0.named(name))
    }

    pub fn bits(self) -> Word {
        Word(self.0)
    }

    pub fn lt(self, other: Self) -> Mask {
        Mask(call("float_lt", [self.0, other.0]))
    }

    pub fn le(self, other: Self) -> Mask {
        Mask(call("float_le", [self.0, other.0]))
    }

    pub fn eq(self, other: Self) -> Mask {
        Mask(call("float_eq", [self.0, other.0]))
    }

    pub fn floor(self) -> Self {
        Self(call("float_floor", [self.0]))
    }

    pub fn ceil(self) -> Self {
        Self(call("float_ceil", [self.0]))
    }

    /// `self * factor - subtrahend`, rounded once.
    pub fn mul_sub(self, factor: Self, subtrahend: Self) -> Self {
        Self(call("float_mul_sub", [self.0, factor.0, subtrahend.0]))
    }
}

impl Word {
    pub fn limb(index: usize) -> Self {
        Self(Expr::of(Node::Limb(index)))
    }

    pub fn named(self, name: &'static str) -> Self {
        Self(self.0.named(name))
    }

    /// The same bits, read as a float.
    pub fn as_float(self) -> Float {
        Float(self.0)
    }

    /// A numeric conversion by one of the methods of `DirectedRounding`.
    pub fn convert(self, method: &'static str) -> Float {
        Float(call(method, [self.0]))
    }

    pub fn signed_lt(self, other: Self) -> Mask {
        Mask(call("signed_lt", [self.0, other.0]))
    }

    pub fn eq(self, other: Self) -> Mask {
        Mask(call("word_eq", [self.0, other.0]))
    }

    pub fn is_zero(self) -> Mask {
        self.eq(word(0))
    }

    pub fn is_negative(self) -> Mask {
        Mask(call("is_negative", [self.0]))
    }

    pub fn with_high_half(self, other: Self) -> Self {
        Self(call("with_high_half", [self.0, other.0]))
    }

    pub fn bit_length(self) -> Self {
        Self(call("bit_length", [self.0]))
    }
}

impl Mask {
    pub fn always(value: bool) -> Self {
        Self(Expr::of(Node::Always(value)))
    }

    pub fn named(self, name: &'static str) -> Self {
        Self(self.0.named(name))
    }

    /// The value of every lane, if it is known while generating.
    pub fn constant(self) -> Option<bool> {
        match self.0.node() {
            Node::Always(value) => Some(value),
            _ => None,
        }
    }

    pub fn select(self, if_true: Word, if_false: Word) -> Word {
        match self.constant() {
            Some(true) => if_true,
            Some(false) => if_false,
            None => Word(call("select", [self.0, if_true.0, if_false.0])),
        }
    }

    /// `method` on two masks, or what `fold` makes of a constant one and the other.
    fn combine(self, method: &'static str, other: Self, fold: fn(bool, Self) -> Self) -> Self {
        match (self.constant(), other.constant()) {
            (Some(value), _) => fold(value, other),
            (_, Some(value)) => fold(value, self),
            _ => Self(call(method, [self.0, other.0])),
        }
    }
}

impl BitAnd for Mask {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        self.combine(
            "mask_and",
            other,
            |value, mask| if value { mask } else { Self::always(false) },
        )
    }
}

impl BitOr for Mask {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        self.combine("mask_or", other, |value, mask| if value { Self::always(true) } else { mask })
    }
}

impl BitXor for Mask {
    type Output = Self;
    fn bitxor(self, other: Self) -> Self {
        self.combine("mask_xor", other, |value, mask| if value { !mask } else { mask })
    }
}

impl Not for Mask {
    type Output = Self;
    fn not(self) -> Self {
        match self.constant() {
            Some(value) => Self::always(!value),
            None => Self(call("mask_not", [self.0])),
        }
    }
}

macro_rules! operators {
    ($($type:ident: $trait:ident::$function:ident => $method:literal,)*) => {$(
        impl $trait for $type {
            type Output = Self;
            fn $function(self, other: Self) -> Self {
                Self(call($method, [self.0, other.0]))
            }
        }
    )*};
}

operators! {
    Float: Add::add => "float_add",
    Float: Sub::sub => "float_sub",
    Word: Add::add => "add",
    Word: Sub::sub => "sub",
    Word: BitAnd::bitand => "and",
    Word: BitOr::bitor => "or",
    Word: BitXor::bitxor => "xor",
    Word: Shl::shl => "shift_left",
    Word: Shr::shr => "shift_right",
}
