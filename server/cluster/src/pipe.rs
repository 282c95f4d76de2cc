//! Conversations between two nodes, over plain NATS messages.
//!
//! A pipe brings messages in order and without loss, or it breaks. Its sender waits while its receiver is
//! [`PIPE_WINDOW`] messages behind, so a slow one holds up only its own pipe.

use std::{
    collections::{HashMap, VecDeque},
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use async_nats::{Client, Message, StatusCode, Subject, Subscriber, connection::State};
use bytes::{Buf, BufMut, Bytes};
use futures_util::StreamExt;
use serde::{Serialize, de::DeserializeOwned};
use tokio::{
    sync::{Notify, mpsc},
    time::sleep,
};

use super::{lock, nats::Away, random};
use crate::limits::{PIPE_SILENCE, PIPE_WINDOW, PIPES};

/// The longest that an end says nothing.
const PULSE: Duration = Duration::from_secs(1);
const ROUND: Duration = Duration::from_millis(250);

/// The first byte of a packet. Then come the counts of the messages that its sender has sent before it, and has taken.
const OPEN: u8 = 1;
const DATA: u8 = 2;
const ALIVE: u8 = 3;
const CLOSE: u8 = 4;

/// Why a pipe carries nothing more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Broken {
    /// The other node has certainly heard nothing.
    Unheard,
    Ended,
}

/// A packet with its subject, and the subject of its sender.
type Packet = (Subject, Subject, Bytes);

/// All the pipes of one node.
pub(super) struct Switchboard {
    client: Client,
    process: u64,
    next_number: AtomicU64,
    ends: Mutex<HashMap<u64, Arc<End>>>,
    /// The windows of the pipes bound it.
    outbox: mpsc::UnboundedSender<Packet>,
}

struct End {
    peer: u64,
    there: Subject,
    here: Subject,
    flow: Mutex<Flow>,
    has_mail: Notify,
    has_room: Notify,
    has_broken: Notify,
}

struct Flow {
    inbox: VecDeque<Bytes>,
    sent: u32,
    received: u32,
    /// How many messages this end has taken, how many it has said so of, and how many the other has taken.
    taken: u32,
    told: u32,
    granted: u32,
    packets: u64,
    heard: Instant,
    spoke: Instant,
    broken: Option<Broken>,
}

/// One end of a pipe. One task may send while another receives. Dropping it closes the pipe.
pub(super) struct Pipe {
    board: Arc<Switchboard>,
    number: u64,
    end: Arc<End>,
}

fn subject(process: u64, pipe: u64) -> Subject {
    format!("spritecast.node.{process:x}.{pipe:x}").into()
}

/// The process and the pipe.
fn parse_subject(subject: &str) -> Option<(u64, u64)> {
    let mut numbers = subject.rsplit('.').map(|token| u64::from_str_radix(token, 16).ok());
    let (pipe, process) = (numbers.next()??, numbers.next()??);
    Some((process, pipe))
}

impl Switchboard {
    /// Pipes that others open come out of the receiver.
    pub async fn start(client: Client, process: u64) -> Result<(Arc<Self>, mpsc::Receiver<Pipe>), Away> {
        let incoming = client.subscribe(format!("spritecast.node.{process:x}.*")).await.map_err(Away::because)?;
        client.flush().await.map_err(Away::because)?;
        let ((outbox, outgoing), (callers, calls)) = (mpsc::unbounded_channel(), mpsc::channel(PIPES));
        let board = Arc::new(Self { client, process, next_number: random().into(), ends: Mutex::default(), outbox });
        tokio::spawn(Arc::clone(&board).listen(incoming, callers));
        tokio::spawn(Arc::clone(&board).speak(outgoing));
        tokio::spawn(Arc::clone(&board).patrol());
        Ok((board, calls))
    }

    /// The other node learns of the pipe with its first message.
    pub fn open(self: &Arc<Self>, process: u64) -> Pipe {
        self.connect(process, self.next_number.fetch_add(1, Relaxed))
    }

    fn connect(self: &Arc<Self>, peer: u64, number: u64) -> Pipe {
        let (now, (inbox, sent, received, taken, told, granted, packets, broken)) =
            (Instant::now(), Default::default());
        let flow = Flow { inbox, sent, received, taken, told, granted, packets, heard: now, spoke: now, broken }.into();
        let (there, here) = (subject(peer, number), subject(self.process, number));
        let (has_mail, has_room, has_broken) = Default::default();
        let end = Arc::new(End { peer, there, here, flow, has_mail, has_room, has_broken });
        lock(&self.ends).insert(number, Arc::clone(&end));
        Pipe { board: Arc::clone(self), number, end }
    }

    /// Breaks all pipes to a node.
    pub fn cut(&self, process: u64) {
        let ends = lock(&self.ends);
        ends.values().filter(|end| end.peer == process).for_each(|end| end.stop(&mut lock(&end.flow), Broken::Ended));
    }

    fn is_connected(&self) -> bool {
        self.client.connection_state() == State::Connected
    }

    async fn speak(self: Arc<Self>, mut outgoing: mpsc::UnboundedReceiver<Packet>) {
        while let Some((there, here, packet)) = outgoing.recv().await {
            // The client would keep it, and deliver a write long after its sender was refused.
            if self.is_connected() {
                self.client.publish_with_reply(there, here, packet).await.ok();
            }
        }
    }

    async fn listen(self: Arc<Self>, mut incoming: Subscriber, callers: mpsc::Sender<Pipe>) {
        while let Some(message) = incoming.next().await {
            if let Some(pipe) = self.hear(message) {
                callers.try_send(pipe).ok();
            }
        }
    }

    /// Answers the pipe that the message opens, if it does.
    fn hear(self: &Arc<Self>, message: Message) -> Option<Pipe> {
        let (_, number) = parse_subject(&message.subject)?;
        let (known, count) = {
            let ends = lock(&self.ends);
            (ends.get(&number).cloned(), ends.len())
        };
        match (known, message.payload.first()) {
            (Some(end), _) if message.status == Some(StatusCode::NO_RESPONDERS) => {
                let mut flow = lock(&end.flow);
                let why = if (flow.packets, flow.received) == (1, 0) { Broken::Unheard } else { Broken::Ended };
                end.stop(&mut flow, why);
            }
            (Some(end), _) => end.hear(message.payload),
            (None, Some(&OPEN)) if count < PIPES => {
                let pipe = self.connect(parse_subject(&message.reply?)?.0, number);
                pipe.end.hear(message.payload);
                return Some(pipe);
            }
            (None, Some(&CLOSE) | None) => {}
            (None, Some(_)) => drop(self.outbox.send((message.reply?, message.subject, vec![CLOSE].into()))),
        }
        None
    }

    async fn patrol(self: Arc<Self>) {
        loop {
            sleep(ROUND).await;
            let is_connected = self.is_connected();
            for end in lock(&self.ends).values() {
                let mut flow = lock(&end.flow);
                if !is_connected || flow.heard.elapsed() > PIPE_SILENCE {
                    end.stop(&mut flow, Broken::Ended);
                } else if flow.spoke.elapsed() > PULSE {
                    self.post(end, &mut flow, ALIVE, &[]);
                }
            }
        }
    }

    /// The lock on the flow keeps a pipe's packets in the order of their counts.
    fn post(&self, end: &End, flow: &mut Flow, kind: u8, parts: &[&[u8]]) {
        if flow.broken.is_some() {
            return;
        }
        let mut packet = Vec::with_capacity(9 + parts.iter().map(|part| part.len()).sum::<usize>());
        packet.push(kind);
        packet.put_u32_le(flow.sent);
        packet.put_u32_le(flow.taken);
        parts.iter().for_each(|part| packet.put_slice(part));
        (flow.told, flow.packets, flow.spoke) = (flow.taken, flow.packets + 1, Instant::now());
        self.outbox.send((end.there.clone(), end.here.clone(), packet.into())).ok();
    }
}

impl End {
    fn hear(&self, mut packet: Bytes) {
        let mut flow = lock(&self.flow);
        let head = (packet.try_get_u8(), packet.try_get_u32_le(), packet.try_get_u32_le());
        let (Ok(kind @ (OPEN | DATA | ALIVE)), Ok(count), Ok(taken)) = head else {
            return self.stop(&mut flow, Broken::Ended);
        };
        if count != flow.received || flow.broken.is_some() || flow.inbox.len() > PIPE_WINDOW as usize {
            return self.stop(&mut flow, Broken::Ended);
        }
        flow.heard = Instant::now();
        if std::mem::replace(&mut flow.granted, taken) != taken {
            self.has_room.notify_one();
        }
        if kind != ALIVE {
            flow.received = flow.received.wrapping_add(1);
            flow.inbox.push_back(packet);
            self.has_mail.notify_one();
        }
    }

    fn stop(&self, flow: &mut Flow, why: Broken) {
        flow.broken.get_or_insert(why);
        [&self.has_mail, &self.has_room, &self.has_broken].into_iter().for_each(Notify::notify_one);
    }
}

impl Pipe {
    /// Waits until a message could be sent at once.
    pub async fn room(&self) -> Result<(), Broken> {
        loop {
            match &*lock(&self.end.flow) {
                Flow { broken: Some(why), .. } => return Err(*why),
                flow if flow.sent.wrapping_sub(flow.granted) < PIPE_WINDOW => return Ok(()),
                _ => {}
            }
            self.end.has_room.notified().await;
        }
    }

    /// A message is one line of JSON, and then any bytes.
    pub async fn send(&self, head: &(impl Serialize + Sync), bytes: &[u8]) -> Result<(), Broken> {
        self.room().await?;
        let head = serde_json::to_vec(head).expect("a message is plain JSON");
        let mut flow = lock(&self.end.flow);
        let kind = if (flow.packets, flow.received) == (0, 0) { OPEN } else { DATA };
        self.board.post(&self.end, &mut flow, kind, &[&head, b"\n", bytes]);
        flow.sent = flow.sent.wrapping_add(1);
        Ok(())
    }

    /// What was sent before a pipe broke is still received. It is safe to cancel.
    pub async fn receive<T: DeserializeOwned>(&self) -> Result<(T, Bytes), Broken> {
        loop {
            let Some(message) = self.take()? else {
                self.end.has_mail.notified().await;
                continue;
            };
            let length = message.iter().position(|&byte| byte == b'\n').ok_or(Broken::Ended)?;
            let head = serde_json::from_slice(&message[..length]).map_err(|_| Broken::Ended)?;
            return Ok((head, message.slice(length + 1..)));
        }
    }

    fn take(&self) -> Result<Option<Bytes>, Broken> {
        let mut flow = lock(&self.end.flow);
        let Some(message) = flow.inbox.pop_front() else { return flow.broken.map_or(Ok(None), Err) };
        flow.taken = flow.taken.wrapping_add(1);
        if flow.taken.wrapping_sub(flow.told) >= PIPE_WINDOW / 2 {
            self.board.post(&self.end, &mut flow, ALIVE, &[]);
        }
        Ok(Some(message))
    }

    /// Waits until it breaks.
    pub async fn broken(&self) {
        while lock(&self.end.flow).broken.is_none() {
            self.end.has_broken.notified().await;
        }
    }
}

impl Drop for Pipe {
    fn drop(&mut self) {
        lock(&self.board.ends).remove(&self.number);
        self.board.post(&self.end, &mut lock(&self.end.flow), CLOSE, &[]);
    }
}
