//! The misses that wait for a worker.

use std::collections::{HashMap, HashSet, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use heaviside::{Guest, Key};
use parking_lot::{Condvar, Mutex};

use crate::Capture;
use crate::request::PipelineId;

/// How soon a queued miss is served.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Priority {
    /// A draw is waiting: it goes before background requests, and a warm-up's threads turn to it.
    Urgent,
    /// It may be needed later.
    Background,
}

pub(crate) struct Job {
    pub(crate) id: PipelineId,
    pub(crate) capture: Capture,
    /// The answers that went into the capture.
    pub(crate) asked: Key,
}

#[derive(Default)]
pub(crate) struct Queue {
    state: Mutex<State>,
    has_work: Condvar,
    is_idle: Condvar,
}

#[derive(Default)]
struct State {
    /// By priority. A job that became urgent is in both, and finds its variant the second time.
    waiting: [VecDeque<Arc<Job>>; 2],
    /// The jobs that wait or run.
    unfinished: HashMap<PipelineId, Vec<(Arc<Job>, Priority)>>,
    /// The pipelines of which a capture lacked an answer.
    handed_back: HashSet<PipelineId>,
    is_closed: bool,
}

impl Queue {
    /// Whether an unfinished job has this very guest. If so, it gets at least the priority.
    pub(crate) fn join(&self, id: PipelineId, guest: &dyn Guest, priority: Priority) -> bool {
        let state = &mut *self.state.lock();
        let mut jobs = state.unfinished.get_mut(&id).into_iter().flatten();
        let is_same =
            |job: &Job| job.capture.snapshot.state == *guest.state() && job.asked.holds(guest);
        let Some((job, had)) = jobs.find(|(job, _)| is_same(job)) else { return false };
        if (*had, priority) == (Priority::Background, Priority::Urgent) {
            *had = priority;
            state.waiting[priority as usize].push_back(Arc::clone(job));
        }
        true
    }

    pub(crate) fn push(&self, job: Job, priority: Priority) {
        let (mut state, job) = (self.state.lock(), Arc::new(job));
        state.unfinished.entry(job.id).or_default().push((Arc::clone(&job), priority));
        state.waiting[priority as usize].push_back(job);
        self.has_work.notify_one();
    }

    /// Leaves a pipeline's next miss to the thread that has the guest.
    pub(crate) fn hand_back(&self, id: PipelineId) {
        self.state.lock().handed_back.insert(id);
    }

    pub(crate) fn take_back(&self, id: PipelineId) -> bool {
        self.state.lock().handed_back.remove(&id)
    }

    /// Serves jobs until the queue is closed.
    pub(crate) fn work(&self, mut serve: impl FnMut(&Job)) {
        while let Some(job) = self.next() {
            self.run(&job, &mut serve);
        }
    }

    /// Serves the urgent jobs that wait now.
    #[cfg(feature = "disk")]
    pub(crate) fn help(&self, mut serve: impl FnMut(&Job)) {
        let next = || self.state.lock().waiting[Priority::Urgent as usize].pop_front();
        std::iter::from_fn(next).for_each(|job| self.run(&job, &mut serve));
    }

    pub(crate) fn wait_until_idle(&self) {
        self.is_idle.wait_while(&mut self.state.lock(), |state| !state.unfinished.is_empty());
    }

    pub(crate) fn close(&self) {
        self.state.lock().is_closed = true;
        self.has_work.notify_all();
    }

    fn next(&self) -> Option<Arc<Job>> {
        let mut state = self.state.lock();
        while !state.is_closed {
            match state.waiting.iter_mut().find_map(VecDeque::pop_front) {
                None => self.has_work.wait(&mut state),
                job => return job,
            }
        }
        None
    }

    fn run(&self, job: &Arc<Job>, serve: &mut impl FnMut(&Job)) {
        // A panic, as in the drop of an embedder's value, must not leave waiters hanging.
        if catch_unwind(AssertUnwindSafe(|| serve(job))).is_err() {
            self.hand_back(job.id);
        }
        let mut state = self.state.lock();
        let jobs = state.unfinished.entry(job.id).or_default();
        jobs.retain(|(other, _)| !Arc::ptr_eq(other, job));
        if jobs.is_empty() {
            state.unfinished.remove(&job.id);
        }
        if state.unfinished.is_empty() {
            self.is_idle.notify_all();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urgent_jobs_overtake_the_others() {
        let queue = Queue::default();
        let push = |id, priority| {
            let (capture, asked) = Default::default();
            queue.push(Job { id: PipelineId(id), capture, asked }, priority);
        };
        (0..3).for_each(|id| push(id, Priority::Background));
        push(3, Priority::Urgent);
        assert!(queue.join(PipelineId(2), &Capture::default().snapshot, Priority::Urgent));
        assert!(!queue.join(PipelineId(4), &Capture::default().snapshot, Priority::Urgent));
        assert_eq!([(); 4].map(|()| queue.next().unwrap().id.0), [3, 2, 0, 1]);
    }
}
