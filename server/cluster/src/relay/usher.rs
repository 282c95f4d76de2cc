//! Tells a world who watches it from this node, and what they do. A new owner is told again who is there.

use std::{
    collections::{BTreeMap, HashMap, VecDeque},
    convert::Infallible,
    sync::{Arc, Mutex},
};

use serde::{Deserialize, Serialize};
use spritecast_engine::{
    Viewer,
    spec::{Input, Name},
};
use tokio::{
    select,
    sync::{Notify, oneshot},
    time::timeout,
};

use super::trail::{Found, Lost, Search, Trail, find_here};
use crate::{
    Cluster, lock,
    pipe::{Broken, Pipe},
    reception::Ask,
    tenancy::Tenancy,
};
use futures_util::{FutureExt, future::BoxFuture};
use spritecast_runtime::{
    LocalSession, ServiceError, ViewerPermit, ViewerSession, WorldHandle,
    limits::{OWNER_WAIT, QUEUED_JOBS},
};

/// Moves in one message.
const BATCH: usize = 256;

/// Each names its viewer by its number on the viewer's node.
#[derive(Serialize, Deserialize)]
enum Move {
    Join(u64, Viewer),
    Input(u64, Input),
    Leave(u64),
}

/// How a world is after a batch of moves.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Verdict {
    Sound,
    Failed,
    Deleted,
}

/// Its task ends once it and all its seats are dropped.
pub(super) struct Usher(Arc<Lobby>);

struct Lobby {
    trail: Arc<Trail>,
    state: Mutex<State>,
    has_moves: Notify,
}

#[derive(Default)]
struct State {
    /// With the way to tell those who still wait to be let in.
    present: BTreeMap<u64, (Viewer, Option<oneshot::Sender<Verdict>>)>,
    moves: VecDeque<Move>,
    is_connected: bool,
    is_closed: bool,
}

/// A viewer's place in a world. Dropping it makes the viewer leave.
pub struct RelaySeat {
    lobby: Arc<Lobby>,
    viewer: Viewer,
    ticket: ViewerPermit,
    verdict: oneshot::Receiver<Verdict>,
}

impl Usher {
    pub fn new(trail: &Arc<Trail>) -> Self {
        let lobby = Arc::new(Lobby { trail: Arc::clone(trail), state: Mutex::default(), has_moves: Notify::new() });
        tokio::spawn(Arc::clone(&lobby).run());
        Self(lobby)
    }

    pub fn join(&self, name: Option<Name>) -> Result<RelaySeat, ServiceError> {
        let cluster = &self.0.trail.cluster;
        let (ticket, (teller, verdict)) = (cluster.worlds.acquire_viewer_permit()?, oneshot::channel());
        let viewer =
            Viewer { id: format!("v{}-{:010x}", ticket.number, cluster.term().node.process >> 24).parse()?, name };
        self.0.change(|state| {
            state.present.insert(ticket.number, (viewer.clone(), Some(teller)));
            state.queue(Move::Join(ticket.number, viewer.clone()));
        });
        Ok(RelaySeat { lobby: Arc::clone(&self.0), viewer, ticket, verdict })
    }
}

impl Drop for Usher {
    fn drop(&mut self) {
        self.0.change(|state| state.is_closed = true);
    }
}

impl ViewerSession for RelaySeat {
    fn viewer(&self) -> &Viewer {
        &self.viewer
    }

    /// Waits until the owner has let the viewer in.
    fn accepted(&mut self) -> BoxFuture<'_, Result<(), ServiceError>> {
        async {
            match timeout(OWNER_WAIT, &mut self.verdict).await {
                Ok(Ok(Verdict::Sound)) => Ok(()),
                Ok(Ok(Verdict::Failed)) => Err(ServiceError::Failed),
                Ok(Ok(Verdict::Deleted)) => Err(ServiceError::NoWorld(self.lobby.trail.world.clone())),
                _ => Err(ServiceError::NoOwner),
            }
        }
        .boxed()
    }

    /// Input is lost while the world has no owner. The next one has the viewer let go of all keys.
    fn send_input(&self, input: Input) -> Result<(), ServiceError> {
        self.lobby.change(|state| {
            let has_room = state.moves.len() < QUEUED_JOBS;
            has_room.then(|| state.queue(Move::Input(self.ticket.number, input))).ok_or(ServiceError::MailboxFull)
        })
    }
}

impl Drop for RelaySeat {
    fn drop(&mut self) {
        self.lobby.change(|state| {
            state.present.remove(&self.ticket.number);
            state.queue(Move::Leave(self.ticket.number));
        });
    }
}

impl State {
    fn queue(&mut self, next: Move) {
        if self.is_connected {
            self.moves.push_back(next);
        }
    }

    fn is_done(&self) -> bool {
        self.is_closed && self.present.is_empty()
    }

    fn tell(&mut self, number: u64, verdict: Verdict) {
        self.present.get_mut(&number).and_then(|(_, teller)| teller.take()?.send(verdict).ok());
    }

    /// Starts again with who is there.
    fn connect(&mut self) {
        let arrival = |(&number, (viewer, teller)): (&u64, &(Viewer, Option<_>))| {
            let blur = teller.is_none().then_some(Move::Input(number, Input::Blur {}));
            [Move::Join(number, viewer.clone())].into_iter().chain(blur)
        };
        (self.moves, self.is_connected) = (self.present.iter().flat_map(arrival).collect(), true);
    }
}

impl Lobby {
    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let done = change(&mut lock(&self.state));
        self.has_moves.notify_one();
        done
    }

    async fn run(self: Arc<Self>) {
        let mut search = Search::new();
        while !lock(&self.state).is_done() {
            let served = match self.trail.find(&mut search, |world, birth| Ask::Seats { world, birth }).await {
                Ok(Found::Here(world, tenancy)) => self.serve(Way::Here(Hall::new(world), tenancy)).await,
                Ok(Found::There(pipe)) => self.serve(Way::There(pipe)).await,
                Err(lost) => Err(lost),
            };
            let state = &mut *lock(&self.state);
            (state.moves, state.is_connected) = (VecDeque::new(), false);
            if served == Err(Lost::Deleted) {
                self.trail.note_deletion();
                state
                    .present
                    .keys()
                    .copied()
                    .collect::<Vec<_>>()
                    .into_iter()
                    .for_each(|one| state.tell(one, Verdict::Deleted));
            }
        }
    }

    /// One batch is under way at a time, and the next gathers meanwhile.
    async fn serve(&self, mut way: Way) -> Result<(), Lost> {
        lock(&self.state).connect();
        loop {
            let moves: Vec<_> = match &mut *lock(&self.state) {
                state if state.is_done() => return Ok(()),
                State { moves, .. } => moves.drain(..moves.len().min(BATCH)).collect(),
            };
            if moves.is_empty() {
                select! {
                    () = self.has_moves.notified() => continue,
                    () = way.ended() => return Err(Lost::ForNow),
                }
            }
            let joined =
                moves.iter().filter_map(|next| if let Move::Join(number, _) = next { Some(*number) } else { None });
            let joined: Vec<_> = joined.collect();
            let verdict =
                Some(way.pass(moves).await?).filter(|verdict| *verdict != Verdict::Deleted).ok_or(Lost::Deleted)?;
            joined.into_iter().for_each(|number| lock(&self.state).tell(number, verdict));
        }
    }
}

/// How moves reach the world.
enum Way {
    Here(Hall, Arc<Tenancy>),
    There(Pipe),
}

impl Way {
    async fn pass(&mut self, moves: Vec<Move>) -> Result<Verdict, Lost> {
        match self {
            Self::Here(hall, _) => hall.apply(moves).await,
            Self::There(pipe) => {
                // An owner that has hung up may have said why.
                pipe.send(&moves, &[]).await.ok();
                Ok(pipe.receive().await?.0)
            }
        }
    }

    async fn ended(&self) {
        match self {
            Self::Here(_, tenancy) => tenancy.ended().await,
            Self::There(pipe) => pipe.broken().await,
        }
    }
}

/// On the owner: the seats of one node's viewers.
struct Hall {
    world: WorldHandle,
    seats: HashMap<u64, LocalSession>,
}

impl Hall {
    fn new(world: WorldHandle) -> Self {
        Self { world, seats: HashMap::new() }
    }

    async fn apply(&mut self, moves: Vec<Move>) -> Result<Verdict, Lost> {
        for next in moves {
            match next {
                Move::Join(number, viewer) => drop(self.seats.insert(number, self.world.join_relayed(viewer))),
                Move::Input(number, input) => {
                    self.seats.get(&number).into_iter().for_each(|seat| seat.force_input(input.clone()))
                }
                Move::Leave(number) => drop(self.seats.remove(&number)),
            }
        }
        match self.world.flush().await {
            Ok(()) => Ok(Verdict::Sound),
            Err(ServiceError::Failed) => Ok(Verdict::Failed),
            Err(ServiceError::Deleted) => Ok(Verdict::Deleted),
            Err(_) => Err(Lost::ForNow),
        }
    }
}

/// Serves another node's usher until the world or that node goes.
pub(crate) async fn keep_seats(cluster: &Arc<Cluster>, pipe: Pipe, world: &Name, birth: u64) -> Result<(), Broken> {
    let (mut hall, tenancy) = match find_here(cluster, world, birth).await {
        Ok((world, tenancy)) => (Hall::new(world), tenancy),
        Err(Lost::Deleted) => return pipe.send(&Verdict::Deleted, &[]).await,
        Err(Lost::ForNow) => return Ok(()),
    };
    let serving = async {
        loop {
            let verdict = hall.apply(pipe.receive().await?.0).await?;
            pipe.send(&verdict, &[]).await?;
        }
    };
    select! {
        Err::<Infallible, Lost>(_) = serving => Ok(()),
        () = tenancy.ended() => Ok(()),
    }
}
