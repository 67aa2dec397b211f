//! Changes a binary glTF file value by value. Changed bytes would rarely get past the parser.

use fastrand::Rng;
use libfuzzer_sys::fuzzer_mutate;
use serde_json::Value;

const NUMBERS: &str = "0 1 2 3 4 5 6 7 8 12 16 255 65535 65536 1000000 4294967295 4294967296 18446744073709551615 \
    -1 0.5 1e-20 1e-45 1e14 -1e15 1e19 3e38 -3e38 1e39 5120 5121 5122 5123 5125 5126";

/// A file's JSON and its binary chunk.
fn split(glb: &[u8]) -> Option<(Value, Vec<u8>)> {
    let length = u32::from_le_bytes(*glb.get(12..)?.first_chunk()?) as usize;
    Some((serde_json::from_slice(glb.get(20..20 + length)?).ok()?, glb.get(28 + length..)?.to_vec()))
}

fn join(json: &Value, binary: &[u8]) -> Vec<u8> {
    let (text, number) = (json.to_string(), |value: usize| (value as u32).to_le_bytes());
    let header = [*b"glTF", number(2), number(28 + text.len() + binary.len()), number(text.len()), *b"JSON"];
    [header.as_flattened(), text.as_bytes(), &number(binary.len()), b"BIN\0", binary].concat()
}

/// The JSON pointer of a value, and of all within it.
fn pointers(value: &Value, own: String) -> Vec<String> {
    let items = value.as_array().into_iter().flatten().zip(0..).map(|(it, index)| (it, format!("{own}/{index}")));
    let fields = value.as_object().into_iter().flatten().map(|(key, it)| (it, format!("{own}/{key}")));
    items.chain(fields).flat_map(|(it, pointer)| pointers(it, pointer)).chain([own.clone()]).collect()
}

fn any_part<'a>(json: &'a mut Value, rng: &mut Rng) -> Option<&'a mut Value> {
    json.pointer_mut(&rng.choice(pointers(json, String::new()))?)
}

fn change(json: &mut Value, rng: &mut Rng) -> Option<()> {
    let other = any_part(json, rng)?.clone();
    match (any_part(json, rng)?, rng.u8(..4)) {
        (part, 0) => *part = other,
        (Value::Array(items), 1) => _ = items.pop(),
        (Value::Array(items), _) => items.push(rng.choice(&*items)?.clone()),
        (Value::Object(fields), _) => _ = fields.remove(&rng.choice(Vec::from_iter(fields.keys().cloned()))?),
        (Value::Bool(flag), _) => *flag = !*flag,
        (part, 1) => *part = rng.u8(..12).into(),
        (part, _) => *part = rng.choice(Vec::from_iter(NUMBERS.split_whitespace()))?.parse().ok()?,
    }
    Some(())
}

/// For `fuzz_mutator!`.
pub fn mutate(data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let mut rng = Rng::with_seed(seed.into());
    let Some((mut json, mut binary)) = split(&data[..size]).filter(|_| rng.u8(..8) > 0) else {
        return fuzzer_mutate(data, size, most);
    };
    match binary.len() {
        length @ 1.. if rng.u8(..4) == 0 => _ = fuzzer_mutate(&mut binary, length, length),
        _ => _ = change(&mut json, &mut rng),
    }
    crate::deliver(&join(&json, &binary), &mut data[..most])
}

/// For `fuzz_crossover!`: gives one file a part of another, at the same place, so that their features meet.
pub fn cross(own: &[u8], other: &[u8], room: &mut [u8], seed: u32) -> usize {
    let crossed = || {
        let ((mut json, binary), (other, _)) = (split(own)?, split(other)?);
        let pointer = Rng::with_seed(seed.into()).choice(pointers(&other, String::new()))?;
        let mut place = pointer.as_str();
        loop {
            let (parent, key) = place.rsplit_once('/')?;
            let part = other.pointer(place)?.clone();
            match json.pointer_mut(parent) {
                Some(Value::Object(fields)) => _ = fields.insert(key.into(), part),
                Some(Value::Array(items)) => items.push(part),
                _ => {
                    place = parent;
                    continue;
                }
            }
            return Some(join(&json, &binary));
        }
    };
    crate::deliver(crossed().as_deref().unwrap_or(own), room)
}
