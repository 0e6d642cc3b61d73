//! Finds the delimiters and line ends of CSV text that are outside quotes, 64 bytes at a time.

use exactcmp::Isa;
use exactcmp::internal::vectorized;
use wide::u8x32;

pub const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

/// The 64 bytes from `start`, as a bit for each.
pub struct Block {
    pub start: usize,
    /// The delimiters, CRs and LFs that are outside quotes.
    pub separators: u64,
    /// Those of them that are not delimiters.
    pub line_ends: u64,
}

/// How a text uses quotes.
#[derive(Clone, Copy, Default)]
pub struct Quoting {
    pub has_quotes: bool,
    /// Whether a quoted cell holds a quote, written `""`.
    pub has_escapes: bool,
    /// Whether a quoted cell holds a line end.
    pub has_line_ends: bool,
    /// Whether some quote is neither at one end of its cell nor an escape, as in `5" disk`.
    pub has_strays: bool,
}

/// Gives `take` each block of the text, which must start at the start of a row. `take` must inline.
#[inline(always)]
pub fn for_each_block(text: &[u8], delimiter: u8, mut take: impl FnMut(Block)) -> Quoting {
    let (blocks, rest) = text.as_chunks::<64>();
    let mut last = [b'0'; 64];
    last[..rest.len()].copy_from_slice(rest);
    // With AVX-512, the compiler finds set bits in vectors, which is slower than one by one.
    vectorized(
        Isa::Avx2,
        #[inline(always)]
        move || {
            let mut state = State { may_open: 1, ..State::default() };
            for index in 0..blocks.len() + 1 {
                let bytes = blocks.get(index).unwrap_or(&last);
                let line_ends = matching(bytes, [b'\n', b'\r']);
                let separators = line_ends | matching(bytes, [delimiter; 2]);
                let mut block = Block { start: 64 * index, separators, line_ends };
                state.drop_quoted(text, &mut block, matching(bytes, [b'"'; 2]));
                take(block);
            }
            state.quoting
        },
    )
}

/// The bytes that are either of two.
#[inline(always)]
fn matching(bytes: &[u8; 64], [one, other]: [u8; 2]) -> u64 {
    let mut bits = 0;
    for (index, &half) in bytes.as_chunks().0.iter().enumerate() {
        let half = u8x32::new(half);
        let found = half.simd_eq(u8x32::splat(one)) | half.simd_eq(u8x32::splat(other));
        bits |= u64::from(found.to_bitmask()) << (32 * index);
    }
    bits
}

/// What one block hands on to the next. Each word is 1 if it holds at the next block's first byte.
#[derive(Default)]
struct State {
    is_inside: u64,
    may_open: u64,
    follows_closing: u64,
    quoting: Quoting,
}

impl State {
    /// Takes the bytes that are inside quotes out of the block's masks.
    #[inline(always)]
    fn drop_quoted(&mut self, text: &[u8], block: &mut Block, mut quotes: u64) {
        if quotes | self.is_inside | self.follows_closing != 0 {
            // A quote opens only at the start of a cell, or right after one that closes. Any other
            // is text, and is dropped.
            let mut may_open = self.may_open | block.separators << 1;
            let inside = loop {
                let inside = parities(quotes ^ self.is_inside);
                let strays = quotes & inside & !(may_open | quotes << 1);
                if strays == 0 {
                    break inside;
                }
                self.quoting.has_strays = true;
                let bit = strays.trailing_zeros();
                match text[..block.start + bit as usize].strip_suffix(BYTE_ORDER_MARK) {
                    Some(before) if before.last().is_none_or(is_line_end) => may_open |= 1 << bit,
                    _ => quotes ^= 1 << bit,
                }
            };
            let closing = quotes & !inside;
            let after_closing = closing << 1 | self.follows_closing;
            self.quoting.has_quotes = true;
            self.quoting.has_escapes |= after_closing & quotes != 0;
            self.quoting.has_line_ends |= block.line_ends & inside != 0;
            self.quoting.has_strays |= after_closing & !(quotes | block.separators) != 0;
            block.separators &= !inside;
            block.line_ends &= !inside;
            (self.is_inside, self.follows_closing) = (inside >> 63, closing >> 63);
        }
        self.may_open = (block.separators | quotes) >> 63;
    }
}

/// Sets each bit to the parity of the bits up to it.
#[inline(always)]
fn parities(mut bits: u64) -> u64 {
    for step in 0..6 {
        bits ^= bits << (1 << step);
    }
    bits
}
