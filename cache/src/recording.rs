//! Writing a cache's misses to its file, on a thread of their own.

use std::path::Path;
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};

use heaviside::Guest;

use crate::file::{Attachment, Entry, Error, PipelineKey, Result, Writer};
use crate::frozen::Frozen;
use crate::{Cache, Capture, Pipeline};

/// The most messages in one transaction, so that another process soon gets its turn.
const BATCH: usize = 1024;

enum Message {
    Add(Box<Entry>),
    Flush(mpsc::SyncSender<Result<()>>),
}

pub(crate) struct Recorder {
    /// Both are taken only by the drop.
    running: Option<(mpsc::Sender<Message>, JoinHandle<()>)>,
}

impl Recorder {
    fn start(writer: Writer) -> Result<Self> {
        let (sender, messages) = mpsc::channel();
        let builder = thread::Builder::new().name("heaviside-disk".into());
        let thread = builder.spawn(move || write_until_closed(writer, &messages))?;
        Ok(Self { running: Some((sender, thread)) })
    }

    pub(crate) fn add(&self, entry: Entry) {
        self.send(Message::Add(Box::new(entry)));
    }

    fn flush(&self) -> Result<()> {
        let (reply, outcome) = mpsc::sync_channel(1);
        self.send(Message::Flush(reply));
        outcome.recv().map_err(std::io::Error::other)?
    }

    /// If the thread is gone, the next flush says so.
    fn send(&self, message: Message) {
        if let Some((sender, _)) = &self.running {
            let _ = sender.send(message);
        }
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.running.take() {
            drop(sender);
            let _ = thread.join();
        }
    }
}

fn write_until_closed(mut writer: Writer, messages: &mpsc::Receiver<Message>) {
    let mut unreported: Option<Error> = None;
    for first in messages {
        let (mut entries, mut flushes) = (Vec::new(), Vec::new());
        for message in std::iter::once(first).chain(messages.try_iter()).take(BATCH) {
            match message {
                Message::Add(entry) => entries.push(*entry),
                Message::Flush(reply) => flushes.push(reply),
            }
        }
        let failure = writer.add(&entries).err();
        unreported = unreported.or(failure);
        if !flushes.is_empty() {
            let outcome = unreported.take().map_or(Ok(()), Err);
            flushes.into_iter().for_each(|reply| drop(reply.send(outcome.clone())));
        }
    }
}

impl<V> Cache<V> {
    /// From now on, adds each miss to a cache file, which is made if it is not there. After an
    /// error the cache goes on as it was.
    pub fn record_to(&self, path: impl AsRef<Path>) -> Result<()> {
        let recorder = Recorder::start(Writer::open(path)?)?;
        self.translator.recorder.store(Some(Arc::new(recorder)));
        Ok(())
    }

    /// Records a key of the embedder's with the guest's present state, for a warm-up to hand back.
    /// Call it at each draw that makes a new host pipeline. It does not wait for the disk.
    pub fn record_key<G: Guest>(&self, pipeline: &Pipeline, guest: &G, key: PipelineKey) {
        if let Some(recorder) = &*self.translator.recorder.load() {
            recorder.add(self.entry(pipeline, guest, Attachment::Key(key)));
        }
    }

    /// Waits until all that has been recorded is safely on the disk. An error means that some of
    /// what was recorded since the last flush is not; it is still in memory.
    pub fn flush(&self) -> Result<()> {
        self.translator.recorder.load_full().map_or(Ok(()), |recorder| recorder.flush())
    }

    /// Adds a pipeline and the profile to a cache file of their own, for a bug report.
    /// `heaviside cache verify` reproduces the translation from it.
    pub fn save_report<G: Guest>(
        &self,
        pipeline: &Pipeline,
        guest: &G,
        path: impl AsRef<Path>,
    ) -> Result<()> {
        Writer::open(path)?.add(&[self.entry(pipeline, guest, Attachment::Report(*self.profile()))])
    }

    fn entry<G: Guest>(&self, pipeline: &Pipeline, guest: &G, attachment: Attachment) -> Entry {
        let guest = &Frozen::new(guest);
        let (request, variant) = (pipeline.request, self.get(pipeline, guest));
        let capture = self.translator.with_compiler(|compiler| match variant {
            Some(variant) => Capture::of_translation(compiler, guest, request, variant.key()),
            None => Capture::new(compiler, guest, request),
        });
        Entry { capture, attachments: vec![attachment] }
    }
}
