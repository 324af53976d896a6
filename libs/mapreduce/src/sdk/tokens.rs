//! Splitting text at delimiters, 64 bytes at a time.

use howdah_platform::memory::padded;
use wide::u8x16;

/// The words of `text` as Java's `StringTokenizer` finds them: what lies between spaces, tabs,
/// line feeds, carriage returns and form feeds.
#[inline]
pub fn words(text: &[u8]) -> Tokens<'_> {
    tokens(text, b" \t\n\r\x0c")
}

/// The non-empty pieces of `text` between any of the bytes in `delimiters`.
#[inline]
pub fn tokens<'a>(text: &'a [u8], delimiters: &'a [u8]) -> Tokens<'a> {
    Tokens { text, delimiters, scanned: 0, edges: 0, inside: 0 }
}

/// The iterator that [`words`] and [`tokens`] return.
#[derive(Debug, Clone)]
pub struct Tokens<'a> {
    text: &'a [u8],
    delimiters: &'a [u8],
    scanned: usize,
    /// For the last 64 bytes scanned, a bit wherever a token starts or ends.
    edges: u64,
    /// 1 if the last byte scanned is part of a token.
    inside: u64,
}

impl Tokens<'_> {
    #[inline(always)]
    fn next_edge(&mut self) -> Option<usize> {
        while self.edges == 0 {
            let rest = self.text.get(self.scanned..).filter(|rest| !rest.is_empty())?;
            let mut gaps = u64::MAX << (rest.len().min(64) - 1) << 1;
            for (index, &lanes) in padded::<64>(rest).as_chunks::<16>().0.iter().enumerate() {
                let lanes = u8x16::from_array(lanes);
                let is = |delimiter: &u8| lanes.simd_eq(u8x16::splat(*delimiter));
                let found =
                    self.delimiters.iter().map(is).fold(u8x16::splat(0), |all, one| all | one);
                gaps |= u64::from(found.to_bitmask()) << (16 * index);
            }
            self.edges = !gaps ^ (!gaps << 1 | self.inside);
            self.inside = !gaps >> 63;
            self.scanned += 64;
        }
        let edge = self.scanned - 64 + self.edges.trailing_zeros() as usize;
        self.edges &= self.edges - 1;
        Some(edge)
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a [u8];

    #[inline(always)]
    fn next(&mut self) -> Option<&'a [u8]> {
        let start = self.next_edge()?;
        let end = self.next_edge().unwrap_or(self.text.len());
        self.text.get(start..end)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::with_cases(1000) })]

        #[test]
        fn words_are_what_a_plain_split_finds(text in "([ \t\n\r\x0c]{1,2}|[a\0\x0bé]{1,40}){0,8}") {
            let expected: Vec<_> = text.split_ascii_whitespace().map(str::as_bytes).collect();
            prop_assert_eq!(words(text.as_bytes()).collect::<Vec<_>>(), expected);
        }
    }
}
