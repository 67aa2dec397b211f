//! Changes a text word by word and line by line, so that much of it still parses.

use fastrand::Rng;
use libfuzzer_sys::fuzzer_mutate;

/// Numbers at the edges, and what the project's own files have little of.
const WORDS: &str = "0 1 -1 0.0 1e-45 1e-7 1e15 1e38 1e39 65536 2147483647 4294967295u 99999999999999999999 \
    nan inf true false é 𝒳 _ package super self renderq main import as alias struct const const_assert override var \
    enable requires diagnostic f16 array ptr atomic bitcast loop continuing switch default discard @if(A) @if(true) \
    @else @elif(B) @publish @must_use @size(4) @align(1) @group(3) @binding(0) @location(9) @vertex @compute";

/// For `fuzz_mutator!`.
pub fn mutate(data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let mut rng = Rng::with_seed(seed.into());
    let text = String::from_utf8_lossy(&data[..size]).into_owned();
    let is_letter = |a: &u8| a.is_ascii_alphanumeric() || *a == b'_' || !a.is_ascii();
    let mut parts: Vec<&[u8]> = match rng.u8(..6) {
        1 if size > 0 => text.split_inclusive('\n').map(str::as_bytes).collect(),
        2.. if size > 0 => text.as_bytes().chunk_by(|a, b| is_letter(a) && is_letter(b)).collect(),
        _ => return fuzzer_mutate(data, size, most),
    };
    let place = rng.usize(..parts.len());
    let alike = Vec::from_iter(parts.iter().copied().filter(|it| is_letter(&it[0]) == is_letter(&parts[place][0])));
    let (own, word) = (rng.choice(alike).unwrap(), rng.choice(Vec::from_iter(WORDS.split_whitespace())).unwrap());
    match rng.u8(..6) {
        0 => _ = parts.remove(place),
        1 => parts.insert(place, own),
        2 => _ = parts.splice(place..place, [word.as_bytes(), b" "]),
        3 => parts[place] = word.as_bytes(),
        _ => parts[place] = own,
    }
    crate::deliver(&parts.concat(), &mut data[..most])
}
