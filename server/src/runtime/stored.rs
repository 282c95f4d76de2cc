//! Where a running world meets its journal.

use std::{
    sync::{
        Arc, Mutex, Weak,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use futures_util::{FutureExt, future::BoxFuture};
use spritecast_engine::{
    Command, Outcome, Viewer, World,
    spec::{Input, SettingsPatch},
};
use tokio::{sync::oneshot, task::JoinHandle};

use super::{Refusal, WorldHandle, live::Live, lock, runner::Runner, worlds::Roll};
use crate::{
    limits::OWNER_WAIT,
    storage::{Host, Journal, News, Note, Pledge, Stored},
};

impl Live {
    /// The journal, while the world is fit to be written down.
    fn sound_journal(&mut self) -> Option<(&mut Journal, &World)> {
        let sound = self.fault.is_none() && self.held.is_none();
        self.journal.as_mut().filter(|_| sound).map(|journal| (journal, &self.world))
    }

    /// Applies a command, and takes it down unless it is refused.
    pub(super) fn apply(&mut self, command: Command) -> Result<Outcome, Refusal> {
        let Some(journal) = &mut self.journal else { return Ok(self.world.apply(command)?) };
        debug_assert!(!matches!(command, Command::Replace(_)), "the journal has to know where ticks count anew");
        let start = Instant::now();
        let outcome = self.world.apply(command.clone())?;
        journal.command(&self.world, command);
        journal.worked(start.elapsed());
        Ok(outcome)
    }

    /// Takes down how far the world has come.
    pub(super) fn note(&mut self) {
        if let Some((journal, world)) = self.sound_journal() {
            journal.note(world);
        }
    }

    /// Takes down the whole of a world that is new.
    pub(super) fn begin(&mut self) {
        if let Some(journal) = &mut self.journal {
            journal.begin(&self.world);
        }
    }

    /// The world ends once this is stored, and is brought back if it cannot be.
    pub(super) fn delete(&mut self) {
        self.note();
        self.journal.iter_mut().for_each(Journal::delete);
        self.held = Some(Refusal::Deleted);
    }

    pub(super) fn check_backlog(&self) -> Result<(), Refusal> {
        if self.journal.as_ref().is_none_or(Journal::has_room) { Ok(()) } else { Err(Refusal::Backlog) }
    }

    /// Says when all that has happened so far is stored.
    pub(super) fn confirm(&mut self, pledge: Option<Pledge>) -> Stored {
        self.journal.as_mut().map_or_else(Stored::default, |journal| journal.confirm(pledge))
    }

    pub(super) fn keep_journal(&mut self, tick_time: Duration) {
        if let Some((journal, world)) = self.sound_journal() {
            journal.worked(tick_time);
            journal.keep_up(world);
        }
    }

    pub(super) fn flush_journal(&mut self) {
        self.journal.iter_mut().for_each(Journal::flush);
    }

    pub(super) fn journal_deadline(&mut self) -> Option<Instant> {
        self.sound_journal().and_then(|(journal, world)| journal.deadline(world))
    }

    /// The task ends once all is stored.
    pub(super) fn close_journal(&mut self, reason: &Refusal) -> Option<JoinHandle<()>> {
        let sound = self.sound_journal().is_some() && !matches!(reason, Refusal::Store(_));
        Some(self.journal.take()?.close(sound.then_some(&self.world)))
    }

    fn restore(&mut self, stored: World) {
        let seq = std::mem::replace(&mut self.world, stored).seq();
        self.world.skip_events_to(seq);
        self.fault = None;
        self.resets += 1;
    }

    /// A world hears nothing of its viewers while it is held or stored. Those who stayed let go of their keys, and so
    /// do those who are gone but may be `awaited` from other nodes.
    fn call_the_roll(&mut self, awaited: bool) {
        let streams = WorldHandle(Arc::clone(&self.mailbox)).guests().into_iter().filter(|guest| !guest.bot);
        let stays = streams.map(|guest| guest.viewer).chain(if awaited { self.absentees() } else { Vec::new() });
        if !awaited {
            self.dismiss_absentees();
        }
        for viewer in stays {
            self.commit(Command::Input(viewer, Input::Blur {}).into()).ok();
        }
    }

    fn dismiss_absentees(&mut self) {
        for viewer in self.absentees() {
            self.commit(Command::Leave(viewer.id).into()).ok();
        }
    }

    fn absentees(&self) -> Vec<Viewer> {
        let guests = WorldHandle(Arc::clone(&self.mailbox)).guests();
        let present: std::collections::BTreeSet<_> = guests.iter().map(|guest| guest.viewer.id.clone()).collect();
        self.world.viewers().into_iter().filter(|viewer| !present.contains(&viewer.id)).collect()
    }
}

/// Brings a world the news from its storage.
pub(super) struct Keeper {
    pub world: WorldHandle,
    pub roll: Weak<Mutex<Roll>>,
    /// Whether the world is to be paused before its first tick.
    pub pause: AtomicBool,
    /// Whether it is a world of a cluster.
    pub is_shared: bool,
}

impl Host for Keeper {
    fn tell(&self, news: News) -> BoxFuture<'_, Option<Note>> {
        match news {
            News::Stall(error) => self.act(|runner| {
                runner.live.held = Some(Refusal::Store(error));
                runner.live.flush_journal();
            }),
            News::Restore(stored) => self.act(|runner| runner.live.restore(*stored)),
            News::Resume => {
                let (pause, awaited) = (self.pause.swap(false, Relaxed), self.is_shared);
                if awaited {
                    tokio::spawn(dismiss_later(self.world.clone()));
                }
                self.act(move |Runner { live, .. }| {
                    live.held = None;
                    live.journal.iter().for_each(|journal| journal.resumed(&live.world));
                    if pause && !live.world.settings().paused {
                        live.commit(Command::Configure(SettingsPatch::pause(true)).into()).ok();
                    }
                    live.call_the_roll(awaited);
                })
            }
            News::End(error) => self.end(error.map_or(Refusal::Deleted, Refusal::Store)).map(|()| None).boxed(),
        }
    }
}

async fn dismiss_later(world: WorldHandle) {
    tokio::time::sleep(OWNER_WAIT).await;
    world.0.insist(Box::new(|runner| runner.live.dismiss_absentees())).ok();
}

impl Keeper {
    fn act(&self, act: impl FnOnce(&mut Runner) + Send + 'static) -> BoxFuture<'_, Option<Note>> {
        let (reply, answer) = oneshot::channel();
        let job = move |runner: &mut Runner| {
            act(runner);
            runner.live.follow_settings();
            reply.send(Note::of(&runner.live.world)).ok();
        };
        self.world.0.insist(Box::new(job)).ok();
        answer.map(Result::ok).boxed()
    }

    async fn end(&self, reason: Refusal) {
        self.world.end(reason).await;
        if let Some(roll) = self.roll.upgrade() {
            lock(&roll).remove(&self.world);
        }
    }
}
