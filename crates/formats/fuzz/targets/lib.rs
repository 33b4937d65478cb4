//! What the fuzz targets share.

use tracelane_formats::Source;

/// The files in one input, which a NUL byte parts. Those that it lacks are empty.
pub fn files<const COUNT: usize>(input: &[u8]) -> [Source; COUNT] {
    let mut parts = input.splitn(COUNT, |&byte| byte == 0);
    std::array::from_fn(|_| Source::from_bytes("fuzz", parts.next().unwrap_or_default()))
}
