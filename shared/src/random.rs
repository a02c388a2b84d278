//! All randomness comes from generators that the caller holds, never from a device's global one.
//! So a run can be resumed exactly, and is the same on every device up to rounding.

use rand::SeedableRng;

pub type Random = rand::rngs::ChaCha8Rng;

/// The generator for one `purpose` at one `step` of a run.
pub fn seeded(seed: u64, purpose: &str, step: usize) -> Random {
    let name = purpose.bytes().fold(0u64, |name, byte| name.wrapping_mul(257).wrapping_add(byte.into()));
    let mut key = [0; 32];
    key[..24].copy_from_slice([seed, name, step as u64].map(u64::to_le_bytes).as_flattened());
    Random::from_seed(key)
}
