//! The order in which functions are finished, and the threads that follow it.
//!
//! Every function has a rank, callees first, and may look at exactly those of lower rank. So what it sees does not
//! depend on timing. A thread takes the lowest function of its share whose direct callees are finished. If inlining then
//! reveals a call to an unfinished function of lower rank, the thread waits for it. That can't deadlock: whoever
//! finishes the lowest unfinished function goes on to take the next lowest, which has nothing to wait for.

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

#[derive(Default)]
struct Queue {
    /// By rank.
    tasks: Vec<Task>,
    /// For each thread, the functions of its share whose callees are finished.
    ready: Vec<Ready>,
    /// The lowest rank that is not finished.
    frontier: usize,
    untaken: usize,
}

#[derive(Clone, Copy, Default)]
struct Task {
    /// How many of its calls go to unfinished functions of lower rank.
    blockers: u32,
    owner: u16,
    is_taken: bool,
}

/// On a cache line of its own, since mostly one thread uses it.
#[derive(Default)]
#[repr(align(128))]
struct Ready(BinaryHeap<Reverse<u32>>);

impl Schedule {
    pub fn new(module: &Module, references: &References, use_counts: &[UseCounts]) -> Self {
        let (order, cycles): (Vec<Global>, Components) = callees_first(module, references, use_counts);
        let mut ranks: Vec<u32> = vec![NO_RANK; module.global_count()];
        order.iter().zip(0..).for_each(|(function, rank)| ranks[function.index()] = rank);
        let mut waits: Vec<(usize, u32)> = Vec::new();
        let mut tasks: Vec<Task> = Vec::with_capacity(order.len());
        for (&function, rank) in order.iter().zip(0..) {
            let before: usize = waits.len();
            let lower = references.callees(function).map(|callee| ranks[callee.index()]).filter(|&it| it < rank);
            waits.extend(lower.map(|callee| (callee as usize, rank)));
            tasks.push(Task { blockers: (waits.len() - before) as u32, ..Task::default() });
        }

        let on_cycle = |&function: &Global| references.callees(function).any(|it| cycles.are_together(function, it));
        Self {
            ranks,
            is_recursive: order.iter().map(on_cycle).collect(),
            callers: Grouped::new(order.len(), waits.iter().copied()),
            is_finished: order.iter().map(|_| AtomicBool::new(false)).collect(),
            queue: Mutex::new(Queue { tasks, untaken: order.len(), ..Queue::default() }),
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

    /// Runs `job` on every function, in parallel if their weight repays that. Returns the results by rank.
    pub fn run<Scratch, Output: Send>(
        &self,
        module: &Module,
        scratch: impl Fn() -> Scratch + Sync,
        job: impl Fn(&mut Scratch, Global) -> Output + Sync,
    ) -> Vec<Output> {
        let weight: usize = self.order.iter().map(|&function| module.weight(function)).sum();
        let threads: usize = parallel::threads_for(weight);
        self.share_out(module, threads);
        let work = |scratch: &mut Scratch, thread: usize| -> Vec<(u32, Output)> {
            let turns = Turns { schedule: self, thread, current: None };
            turns.map(|rank| (rank, job(scratch, self.order[rank as usize]))).collect()
        };
        let mut results: Vec<(u32, Output)> =
            parallel::map(0..threads, |_| weight, scratch, work).into_iter().flatten().collect();
        results.sort_by_key(|&(rank, _)| rank);
        results.into_iter().map(|(_, output)| output).collect()
    }

    /// Gives each function to the thread that has it in the other stages.
    fn share_out(&self, module: &Module, threads: usize) {
        let (queue, functions): (&mut Queue, Vec<Global>) = (&mut self.queue.lock(), module.definitions().collect());
        queue.ready.resize_with(threads, Ready::default);
        let owners = parallel::owners(functions.iter().map(|&function| module.weight(function)), threads);
        for (function, owner) in functions.iter().zip(owners) {
            let rank: u32 = self.ranks[function.index()];
            queue.tasks[rank as usize].owner = owner as u16;
            queue.offer(rank);
        }
    }

    fn finish(&self, queue: &mut Queue, rank: u32) {
        self.is_finished[rank as usize].store(true, Ordering::Release);
        for &caller in self.callers.get(rank as usize) {
            queue.tasks[caller as usize].blockers -= 1;
            queue.offer(caller);
        }
        if queue.frontier == rank as usize {
            let rest = self.is_finished[queue.frontier..].iter();
            queue.frontier += rest.take_while(|is_finished| is_finished.load(Ordering::Relaxed)).count();
        }
        self.progress.notify_all();
    }
}

impl Queue {
    fn offer(&mut self, rank: u32) {
        if let Task { blockers: 0, owner, .. } = self.tasks[rank as usize] {
            self.ready[usize::from(owner)].0.push(Reverse(rank));
        }
    }

    fn take(&mut self, thread: usize) -> Option<u32> {
        let lowest: Task = *self.tasks.get(self.frontier)?;
        let first: usize = if lowest.is_taken { thread } else { lowest.owner.into() };
        let (before, rest) = self.ready.split_at_mut(first);
        let Reverse(rank) = rest.iter_mut().chain(before).find_map(|ready| ready.0.pop())?;
        self.tasks[rank as usize].is_taken = true;
        self.untaken -= 1;
        Some(rank)
    }
}

/// The functions that one thread takes. To ask for the next, or to drop this as in a panic, finishes the one before.
struct Turns<'a> {
    schedule: &'a Schedule,
    thread: usize,
    current: Option<u32>,
}

impl Iterator for Turns<'_> {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        let mut queue = self.schedule.queue.lock();
        self.current.take().inspect(|&rank| self.schedule.finish(&mut queue, rank));
        self.schedule.progress.wait_while(&mut queue, |queue| {
            self.current = queue.take(self.thread);
            self.current.is_none() && queue.untaken > 0
        });
        self.current
    }
}

impl Drop for Turns<'_> {
    fn drop(&mut self) {
        self.current.inspect(|&rank| self.schedule.finish(&mut self.schedule.queue.lock(), rank));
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
