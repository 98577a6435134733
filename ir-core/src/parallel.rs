//! Runs independent jobs on rayon's threads. Small inputs start no threads.
//!
//! Each thread has a run of neighbouring jobs as its share, which it does heaviest first before it helps the others. So
//! a function meets the same thread in stage after stage, and stays in that core's caches and that thread's heap.

use std::cmp::Reverse;
use std::num::NonZeroUsize;
use std::sync::{Once, OnceLock};

use parking_lot::Mutex;

/// The least total weight, counted in instructions, that repays starting threads.
const WORTH_THREADS: usize = 3_000;
const WORTH_A_TURN: usize = 256;
const STACK_BYTES: usize = 16 << 20;

static THREADS: OnceLock<Option<NonZeroUsize>> = OnceLock::new();

/// Asks for a pool of `threads` (by default one per core) that includes the calling thread. The pool starts when it is
/// first needed. Without this call, jobs run on rayon's global pool as the program has set it up.
pub fn set_threads(threads: Option<NonZeroUsize>) {
    THREADS.get_or_init(|| threads);
}

/// How many threads to spread work of this weight over, starting the pool if that is more than one.
pub fn threads_for(weight: usize) -> usize {
    static START: Once = Once::new();
    if weight < WORTH_THREADS || THREADS.get() == Some(&Some(NonZeroUsize::MIN)) {
        return 1;
    }
    if let Some(threads) = THREADS.get() {
        START.call_once(|| {
            let builder = rayon::ThreadPoolBuilder::new().num_threads(threads.map_or(0, NonZeroUsize::get));
            // If this fails there is a pool already, which serves as well.
            builder.stack_size(STACK_BYTES).use_current_thread().build_global().ok();
        });
    }
    rayon::current_num_threads()
}

/// For each of some jobs in a row, the thread whose share it is.
pub fn owners(weights: impl Iterator<Item = usize> + Clone, threads: usize) -> impl Iterator<Item = usize> {
    let share: usize = weights.clone().map(|weight| 1 + weight).sum::<usize>() / threads + 1;
    weights.scan(0, move |before: &mut usize, weight| {
        *before += 1 + weight;
        Some((*before - 1 - weight / 2) / share)
    })
}

/// Maps `job` over `items` and returns the results in the items' order. `weight` estimates an item's cost in
/// instructions, and each thread makes one `scratch` that all its jobs share.
pub fn map<Item: Send, Scratch, Output: Send>(
    items: impl IntoIterator<Item = Item>,
    weight: impl Fn(&Item) -> usize,
    scratch: impl Fn() -> Scratch + Sync,
    job: impl Fn(&mut Scratch, Item) -> Output + Sync,
) -> Vec<Output> {
    map_in_shares(items, usize::MAX, weight, scratch, job)
}

/// A job's weight, its position, and its item.
type Entry<Item> = (usize, usize, Item);

/// The jobs that are left of one thread's share, on a cache line of their own.
#[repr(align(128))]
struct Share<Item>(Mutex<std::vec::IntoIter<Entry<Item>>>);

fn map_in_shares<Item: Send, Scratch, Output: Send>(
    items: impl IntoIterator<Item = Item>,
    most_shares: usize,
    weight: impl Fn(&Item) -> usize,
    scratch: impl Fn() -> Scratch + Sync,
    job: impl Fn(&mut Scratch, Item) -> Output + Sync,
) -> Vec<Output> {
    let entries: Vec<Entry<Item>> =
        items.into_iter().enumerate().map(|(index, item)| (weight(&item), index, item)).collect();
    let threads: usize = if entries.len() > 1 { threads_for(entries.iter().map(|entry| entry.0).sum()) } else { 1 };
    if threads == 1 {
        let mut scratch: Scratch = scratch();
        return entries.into_iter().map(|(_, _, item)| job(&mut scratch, item)).collect();
    }

    let results: Mutex<Vec<Option<Output>>> = Mutex::new(entries.iter().map(|_| None).collect());
    let shares: Vec<Share<Item>> = share_out(entries, threads.min(most_shares));
    let work = || {
        let mut scratch: Scratch = scratch();
        let mut done: Vec<(usize, Output)> = Vec::new();
        let mut taken: Vec<Entry<Item>> = Vec::new();
        let (before, from_own) = shares.split_at(rayon::current_thread_index().unwrap_or(0) % shares.len());
        for share in from_own.iter().chain(before) {
            while take_some(&mut *share.0.lock(), &mut taken) {
                done.extend(taken.drain(..).map(|(_, index, item)| (index, job(&mut scratch, item))));
            }
        }
        let mut results = results.lock();
        for (index, output) in done {
            results[index] = Some(output);
        }
    };
    rayon::scope(|scope| {
        for _ in 1..threads {
            scope.spawn(|_| work());
        }
        work();
    });
    results.into_inner().into_iter().flatten().collect()
}

fn share_out<Item>(mut entries: Vec<Entry<Item>>, count: usize) -> Vec<Share<Item>> {
    let owners: Vec<usize> = owners(entries.iter().map(|entry| entry.0), count).collect();
    let share = |owner: usize| {
        let mut own: Vec<Entry<Item>> = entries.split_off(owners.partition_point(|&other| other < owner));
        // Only the order of magnitude counts, so that similar jobs keep their order and their locality.
        own.sort_by_key(|&(weight, _, _)| Reverse((weight / 256).checked_ilog2()));
        Share(Mutex::new(own.into_iter()))
    };
    let mut shares: Vec<Share<Item>> = (0..count).rev().map(share).collect();
    shares.reverse();
    shares
}

/// Takes jobs from a queue until they repay its lock, and returns whether there were any.
fn take_some<Item>(queue: &mut impl Iterator<Item = Entry<Item>>, taken: &mut Vec<Entry<Item>>) -> bool {
    let mut total: usize = 0;
    while total < WORTH_A_TURN
        && let Some(entry) = queue.next()
    {
        total += 1 + entry.0;
        taken.push(entry);
    }
    total > 0
}

/// Runs `job` on `items` in about their order, each time with an empty buffer, and gives the buffers to `sink` in that
/// order while later ones are being filled. A buffer is used again, so the whole output is never in memory.
pub fn stream<Item: Send, Scratch, Error: Send>(
    items: Vec<Item>,
    total_weight: usize,
    scratch: impl Fn() -> Scratch + Sync,
    job: impl Fn(&mut Scratch, Item, &mut Vec<u8>) + Sync,
    sink: impl FnMut(&mut Vec<u8>) -> Result<(), Error> + Send,
) -> Result<(), Error> {
    let filled: Mutex<Vec<Option<Vec<u8>>>> = Mutex::new(vec![None; items.len()]);
    let spare: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());
    let outlet = Mutex::new((0, sink));
    let drain = || -> Result<(), Error> {
        // Whoever is at the outlet takes what the others bring meanwhile.
        let Some(mut outlet) = outlet.try_lock() else { return Ok(()) };
        let (turn, sink) = &mut *outlet;
        let take = |index: usize| filled.lock().get_mut(index)?.take();
        while let Some(mut buffer) = take(*turn) {
            sink(&mut buffer)?;
            *turn += 1;
            buffer.clear();
            spare.lock().push(buffer);
        }
        Ok(())
    };
    let weight: usize = total_weight.div_ceil(items.len().max(1));
    let fill = |scratch: &mut Scratch, (index, item): (usize, Item)| {
        let mut buffer: Vec<u8> = spare.lock().pop().unwrap_or_default();
        job(scratch, item, &mut buffer);
        filled.lock()[index] = Some(buffer);
        drain()
    };
    let results: Vec<Result<(), Error>> = map_in_shares(items.into_iter().enumerate(), 1, |_| weight, scratch, fill);
    results.into_iter().collect::<Result<(), Error>>()?;
    drain()
}
