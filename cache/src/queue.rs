//! The misses that wait for a worker.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use heaviside::{Guest, Key, PipelineState};
use parking_lot::{Condvar, Mutex};

use crate::Capture;
use crate::request::PipelineId;

/// How many further states a job keeps. A request in yet another is made again at its next draw.
const MOST_STATES: usize = 64;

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

/// A job that waits or runs.
struct Unfinished {
    job: Arc<Job>,
    priority: Priority,
    /// The states of later requests, which differ from the job's in nothing that its capture asked
    /// about. Most find the job's own variant, but only the translation can tell.
    other_states: Vec<PipelineState>,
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
    unfinished: HashMap<PipelineId, Vec<Unfinished>>,
    /// The pipelines of which a capture lacked an answer.
    handed_back: HashSet<PipelineId>,
    is_closed: bool,
}

impl Queue {
    /// Whether an unfinished job can serve this guest too. If so, it gets at least the priority.
    pub(crate) fn join(&self, id: PipelineId, guest: &dyn Guest, priority: Priority) -> bool {
        let state = &mut *self.state.lock();
        let mut jobs = state.unfinished.get_mut(&id).into_iter().flatten();
        let Some(found) = jobs.find(|it| it.job.asked.holds(guest)) else { return false };
        let (wanted, others) = (guest.state(), &mut found.other_states);
        let is_new = found.job.capture.snapshot.state != *wanted && !others.contains(wanted);
        if is_new && others.len() < MOST_STATES {
            others.push(wanted.clone());
        }
        if (found.priority, priority) == (Priority::Background, Priority::Urgent) {
            found.priority = priority;
            state.waiting[priority as usize].push_back(Arc::clone(&found.job));
        }
        true
    }

    pub(crate) fn push(&self, job: Job, priority: Priority) {
        let (mut state, job) = (self.state.lock(), Arc::new(job));
        let unfinished = Unfinished { job: Arc::clone(&job), priority, other_states: Vec::new() };
        state.unfinished.entry(job.id).or_default().push(unfinished);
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
    pub(crate) fn work(&self, mut serve: impl FnMut(PipelineId, &Capture)) {
        while let Some(job) = self.next() {
            self.run(&job, &mut serve);
        }
    }

    /// Serves the urgent jobs that wait now.
    #[cfg(feature = "disk")]
    pub(crate) fn help(&self, mut serve: impl FnMut(PipelineId, &Capture)) {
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

    fn run(&self, job: &Arc<Job>, serve: &mut impl FnMut(PipelineId, &Capture)) {
        let mut capture = Cow::Borrowed(&job.capture);
        loop {
            // A panic, as in the drop of an embedder's value, must not leave waiters hanging.
            if catch_unwind(AssertUnwindSafe(|| serve(job.id, &capture))).is_err() {
                self.hand_back(job.id);
            }
            let Some(state) = self.next_state_or_finish(job) else { return };
            capture.to_mut().snapshot.state = state;
        }
    }

    /// Does both under one lock, so that no request joins a job that will not serve it.
    fn next_state_or_finish(&self, job: &Arc<Job>) -> Option<PipelineState> {
        let mut state = self.state.lock();
        let jobs = state.unfinished.get_mut(&job.id)?;
        let index = jobs.iter().position(|it| Arc::ptr_eq(&it.job, job))?;
        if let next @ Some(_) = jobs[index].other_states.pop() {
            return next;
        }
        jobs.remove(index);
        if jobs.is_empty() {
            state.unfinished.remove(&job.id);
        }
        if state.unfinished.is_empty() {
            self.is_idle.notify_all();
        }
        None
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

    #[test]
    fn state_that_was_not_asked_about_adds_no_job() {
        let (queue, id, mut guest) = (Queue::default(), PipelineId(0), Capture::default().snapshot);
        queue
            .push(Job { id, capture: Capture::default(), asked: Key::default() }, Priority::Urgent);
        for size in (0..1000).chain(0..1000) {
            guest.state.texture_pool_size = size;
            assert!(queue.join(id, &guest, Priority::Urgent));
        }
        let mut sizes = HashSet::new();
        queue.run(&queue.next().unwrap(), &mut |_, capture| {
            assert!(sizes.insert(capture.snapshot.state.texture_pool_size));
        });
        assert_eq!(sizes.len(), 1 + MOST_STATES);
        queue.wait_until_idle();
    }
}
