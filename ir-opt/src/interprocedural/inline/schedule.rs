//! The order in which functions are finished, and the threads that follow it.
//!
//! Every function has a rank, callees first, and may look at exactly those of lower rank. So what it sees does not
//! depend on timing. A thread takes the lowest function whose direct callees are finished. If inlining then reveals a
//! call to an unfinished function of lower rank, the thread waits for it. That can't deadlock: whoever finishes the
//! lowest unfinished function goes on to take the next lowest, which has nothing to wait for.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::{AtomicBool, Ordering};

use ir_core::analysis::Grouped;
use ir_core::{AttrKind, EntityRef, Global, Module, parallel};
use parking_lot::{Condvar, Mutex};

use crate::interprocedural::{Components, References, UseCounts};

/// In a cycle, functions of at most this many instructions are finished before their callers if that can be done.
const SMALL_FUNCTION: usize = 100;
const NO_RANK: u32 = u32::MAX;

pub(crate) struct Schedule {
    /// The defined functions by rank.
    order: Vec<Global>,
    /// Each global's rank, by its index.
    ranks: Vec<u32>,
    /// By rank, whether the function is on a cycle of calls.
    is_recursive: Vec<bool>,
    /// By rank, the ranks of the functions that wait for it, once for each call.
    callers: Grouped<u32>,
    is_finished: Vec<AtomicBool>,
    queue: Mutex<Queue>,
    progress: Condvar,
}

struct Queue {
    /// By rank, how many calls go to unfinished functions of lower rank.
    blockers: Vec<u32>,
    ready: BinaryHeap<Reverse<u32>>,
    untaken: usize,
}

impl Schedule {
    pub fn new(module: &Module, references: &References, use_counts: &[UseCounts]) -> Self {
        let (order, cycles): (Vec<Global>, Components) = callees_first(module, references, use_counts);
        let mut ranks: Vec<u32> = vec![NO_RANK; module.global_count()];
        order.iter().zip(0..).for_each(|(function, rank)| ranks[function.index()] = rank);
        let mut waits: Vec<(usize, u32)> = Vec::new();
        let mut blockers: Vec<u32> = Vec::with_capacity(order.len());
        for (&function, rank) in order.iter().zip(0..) {
            let before: usize = waits.len();
            let lower = references.callees(function).map(|callee| ranks[callee.index()]).filter(|&it| it < rank);
            waits.extend(lower.map(|callee| (callee as usize, rank)));
            blockers.push((waits.len() - before) as u32);
        }
        let ready = (0..).zip(&blockers).filter(|&(_, &count)| count == 0).map(|(rank, _)| Reverse(rank)).collect();
        let on_cycle = |&function: &Global| references.callees(function).any(|it| cycles.are_together(function, it));
        Self {
            ranks,
            is_recursive: order.iter().map(on_cycle).collect(),
            callers: Grouped::new(order.len(), waits.iter().copied()),
            is_finished: order.iter().map(|_| AtomicBool::new(false)).collect(),
            queue: Mutex::new(Queue { blockers, ready, untaken: order.len() }),
            progress: Condvar::new(),
            order,
        }
    }

    /// The defined functions, callees first.
    pub fn order(&self) -> &[Global] {
        &self.order
    }

    /// Whether a defined function is on a cycle of direct calls.
    pub fn is_recursive(&self, function: Global) -> bool {
        self.is_recursive[self.ranks[function.index()] as usize]
    }

    /// Whether `caller` may look at the defined function `callee`. If so, this waits until `callee` is finished.
    pub fn wait_for(&self, callee: Global, caller: Global) -> bool {
        let rank: u32 = self.ranks[callee.index()];
        if rank >= self.ranks[caller.index()] {
            return false;
        }
        let is_pending = || !self.is_finished[rank as usize].load(Ordering::Acquire);
        if is_pending() {
            self.progress.wait_while(&mut self.queue.lock(), |_| is_pending());
        }
        true
    }

    /// Runs `job` on every function on this thread, in the order of their ranks.
    pub fn run_in_order<Error>(&self, mut job: impl FnMut(Global) -> Result<(), Error>) -> Result<(), Error> {
        self.order.iter().zip(&self.is_finished).try_for_each(|(&function, is_finished)| {
            job(function)?;
            is_finished.store(true, Ordering::Release);
            Ok(())
        })
    }

    /// Runs `job` on every function, in parallel if their total `weight` repays that. Returns the results by rank.
    pub fn run<Scratch, Output: Send>(
        &self,
        weight: usize,
        scratch: impl Fn() -> Scratch + Sync,
        job: impl Fn(&mut Scratch, Global) -> Output + Sync,
    ) -> Vec<Output> {
        let work = |scratch: &mut Scratch, _thread: usize| {
            let mut results: Vec<(u32, Output)> = Vec::new();
            while let Some(rank) = self.take() {
                let _turn = Turn { schedule: self, rank };
                results.push((rank, job(scratch, self.order[rank as usize])));
            }
            results
        };
        let threads: usize = parallel::threads_for(weight);
        let mut results: Vec<(u32, Output)> =
            parallel::map(0..threads, |_| weight, scratch, work).into_iter().flatten().collect();
        results.sort_by_key(|&(rank, _)| rank);
        results.into_iter().map(|(_, output)| output).collect()
    }

    fn take(&self) -> Option<u32> {
        let mut queue = self.queue.lock();
        self.progress.wait_while(&mut queue, |queue| queue.ready.is_empty() && queue.untaken > 0);
        let Reverse(rank) = queue.ready.pop()?;
        queue.untaken -= 1;
        if queue.untaken == 0 {
            self.progress.notify_all();
        }
        Some(rank)
    }
}

/// Marks a function as finished when dropped, so that a panic leaves no other thread waiting for it.
struct Turn<'a> {
    schedule: &'a Schedule,
    rank: u32,
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut queue = self.schedule.queue.lock();
        self.schedule.is_finished[self.rank as usize].store(true, Ordering::Release);
        for &caller in self.schedule.callers.get(self.rank as usize) {
            queue.blockers[caller as usize] -= 1;
            if queue.blockers[caller as usize] == 0 {
                queue.ready.push(Reverse(caller));
            }
        }
        self.schedule.progress.notify_all();
    }
}

/// The defined functions, callees first, and the cycles of calls.
fn callees_first(module: &Module, references: &References, use_counts: &[UseCounts]) -> (Vec<Global>, Components) {
    let count: usize = module.global_count();
    // A function whose address is passed on may become a direct callee, so it should come first too.
    let by_mention = Components::new(count, module.globals(), |global| references.targets(global));
    let cycles = Components::new(count, &by_mention.order, |function| references.callees(function));
    // A cycle has to be cut somewhere: best at calls that would not be inlined anyway.
    let is_likely_inlined = |callee: Global| {
        use_counts[callee.index()].calls == 1
            || module.body(callee).inst_count() <= SMALL_FUNCTION
            || module.function_attrs(callee).has(AttrKind::AlwaysInline)
    };
    let (cycle_of, is_likely_inlined) = (&cycles, &is_likely_inlined);
    let Components { mut order, .. } = Components::new(count, &cycles.order, |function| {
        references.callees(function).filter(move |&it| cycle_of.are_together(function, it) && is_likely_inlined(it))
    });
    order.retain(|&global| module[global].as_function().is_some_and(|function| function.defined));
    (order, cycles)
}
