//! How many threads a tool may use.

use std::num::NonZeroUsize;

use super::CommonFlags;

/// More threads than this only cost time, however many `-j` asks for.
const MOST_THREADS: NonZeroUsize = NonZeroUsize::new(256).unwrap();

impl CommonFlags {
    /// Tells the libraries what `-j` allows. They start the threads once there is enough work for them.
    pub fn allow_threads(&self) {
        ir_core::parallel::set_threads(self.jobs.map(|jobs| jobs.min(MOST_THREADS)));
    }

    /// How many threads `-j` asks for; by default one for each core.
    pub fn thread_count(&self) -> usize {
        let count: Option<NonZeroUsize> = self.jobs.or_else(|| std::thread::available_parallelism().ok());
        count.map_or(1, |count| count.min(MOST_THREADS).get())
    }
}
