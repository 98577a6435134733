//! Sets up the threads that the libraries' parallel loops run on.

use std::num::NonZeroUsize;

use super::CommonFlags;

/// An input below this size is done before a second thread would be of help.
const SMALL_INPUT_BYTES: usize = 16 * 1024;
/// As large as the main thread's stack, so that it does not matter which thread takes a function.
const STACK_BYTES: usize = 8 * 1024 * 1024;
/// More threads than this only cost time, however many `-j` asks for.
const MOST_THREADS: usize = 256;

impl CommonFlags {
    /// Starts the threads for `input_bytes` of input in all. Call it before any parallel work; later calls do nothing.
    pub fn start_threads(&self, input_bytes: usize) {
        let count: usize = if input_bytes < SMALL_INPUT_BYTES { 1 } else { self.thread_count() };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(count).use_current_thread().stack_size(STACK_BYTES);
        // This fails when the pool is running already, and then that pool serves.
        pool.build_global().ok();
    }

    /// How many threads `-j` asks for; by default one for each core.
    pub fn thread_count(&self) -> usize {
        let count: Option<NonZeroUsize> = self.jobs.or_else(|| std::thread::available_parallelism().ok());
        count.map_or(1, NonZeroUsize::get).min(MOST_THREADS)
    }
}
