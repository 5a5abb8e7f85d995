//! Putting off Ctrl-C while files are half written.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Condvar, LazyLock, Mutex, PoisonError};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

static GATE: LazyLock<Gate> = LazyLock::new(Gate::new);

struct Gate {
    writers: Mutex<usize>,
    /// Whether there are no writers, so that a signal may end the process at once.
    is_idle: Arc<AtomicBool>,
    /// The signal that waits for the writers, or 0.
    pending: Arc<AtomicUsize>,
}

impl Gate {
    fn new() -> Self {
        let (is_idle, pending) = (Arc::new(AtomicBool::new(true)), Arc::default());
        for signal in [SIGINT, SIGTERM] {
            // Without a handler, the signal ends the process as it always does.
            let _ = flag::register_usize(signal, Arc::clone(&pending), signal as usize)
                .and_then(|_| flag::register_conditional_default(signal, Arc::clone(&is_idle)));
        }
        Self { writers: Mutex::new(0), is_idle, pending }
    }
}

/// While one of these lives, an interrupt waits. A thread holds one at a time, and does nothing
/// under it that could block.
pub struct Uninterrupted(());

impl Uninterrupted {
    pub fn begin() -> Self {
        let writers = GATE.writers.lock().unwrap_or_else(PoisonError::into_inner);
        // After a signal nothing new begins: this thread sleeps until the process ends.
        let mut writers = Condvar::new()
            .wait_while(writers, |_| GATE.pending.load(SeqCst) != 0)
            .unwrap_or_else(PoisonError::into_inner);
        *writers += 1;
        GATE.is_idle.store(false, SeqCst);
        Self(())
    }
}

impl Drop for Uninterrupted {
    fn drop(&mut self) {
        let mut writers = GATE.writers.lock().unwrap_or_else(PoisonError::into_inner);
        *writers -= 1;
        if *writers == 0 {
            GATE.is_idle.store(true, SeqCst);
            if let signal @ 1.. = GATE.pending.load(SeqCst) {
                let _ = low_level::emulate_default_handler(signal as c_int);
            }
        }
    }
}
