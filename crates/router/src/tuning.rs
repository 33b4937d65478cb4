//! Every tuning constant of the engine and the board router, each with its reason.

/// How many of `jobs` nets search the same frozen fabric. Larger batches keep more threads busy,
/// but their nets cannot see each other's new routes.
pub(crate) fn batch_size(jobs: usize) -> usize {
    (jobs / 8).clamp(2, 256)
}
