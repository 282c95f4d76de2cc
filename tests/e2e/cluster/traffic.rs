//! Background writers and readers on every node, which record the answers that they get while a test injects a fault.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread::{self, JoinHandle},
    time::Duration,
};

use serde_json::{Value, json};
use spritecast_tests::{Http, Reply, Server, wait_until};

use super::read_when_owned;

/// The objects in one write.
const BATCH: usize = 3;
const PAUSE: Duration = Duration::from_millis(40);

#[derive(Default)]
struct History {
    /// The tags of the writes that were acknowledged.
    acknowledged: BTreeSet<String>,
    /// How many writes were acknowledged through each node.
    by_node: BTreeMap<usize, usize>,
    /// Writes with an idempotency key that are still being retried.
    pending_keyed: usize,
    refusals: usize,
    /// For each owner that answered a status request, the lowest and the highest tick that it reported.
    tick_ranges: BTreeMap<String, (u64, u64)>,
}

pub struct Traffic {
    history: Arc<Mutex<History>>,
    done: Arc<AtomicBool>,
    threads: Vec<JoinHandle<()>>,
}

/// A running world that is never still.
pub fn moving_scene() -> Value {
    let ball = |n| json!({ "sprite": "ball", "x": 20 * n, "y": 9 * n, "vx": 200 + 99 * n, "edge": "bounce" });
    json!({ "width": 200, "height": 100, "objects": (0..5).map(ball).collect::<Vec<_>>() })
}

impl Traffic {
    /// Replaces `main` and starts the threads. No node may own `main` twice while they run.
    pub fn start(nodes: &[Server]) -> Self {
        nodes[0].put("", moving_scene()).expect(200);
        let mut traffic = Self { history: Arc::default(), done: Arc::default(), threads: Vec::new() };
        let all: Vec<_> = nodes.iter().map(|node| Http::clone(node)).collect();
        for (index, node) in all.iter().enumerate() {
            let (plain, reader, all) = (node.clone(), node.clone(), all.clone());
            traffic.repeat(move |history, round| _ = write(history, &plain, index, format!("plain-{index}-{round}")));
            // This writer retries each write on one node after another until it is acknowledged.
            traffic.repeat(move |history, round| {
                let tag = format!("keyed-{index}-{round}");
                history.lock().unwrap().pending_keyed += 1;
                let mut nodes = all.iter().enumerate().cycle().skip(index);
                wait_until("a write with a key to be answered", || {
                    let (index, node) = nodes.next().unwrap();
                    write(history, &node.with_header("Idempotency-Key", &tag), index, tag.clone())
                });
                history.lock().unwrap().pending_keyed -= 1;
            });
            traffic.repeat(move |history, _| {
                let Some(status) = successful(reader.try_send("GET", "", []).ok()).map(|reply| reply.json()) else {
                    return;
                };
                let (tick, tick_ranges) = (status["tick"].as_u64().unwrap(), &mut history.lock().unwrap().tick_ranges);
                let range = tick_ranges.entry(status["node"].as_str().unwrap().into()).or_insert((tick, tick));
                *range = (range.0.min(tick), range.1.max(tick));
            });
        }
        traffic.wait_for_writes_through(0..nodes.len());
        traffic
    }

    fn repeat(&mut self, act: impl Fn(&Mutex<History>, usize) + Send + 'static) {
        let (history, done) = (Arc::clone(&self.history), Arc::clone(&self.done));
        self.threads.push(thread::spawn(move || {
            for round in (0..).take_while(|_| !done.load(Relaxed)) {
                act(&history, round);
                thread::sleep(PAUSE);
            }
        }));
    }

    /// Waits until some more writes have been answered through each of these nodes.
    #[track_caller]
    pub fn wait_for_writes_through(&self, nodes: impl IntoIterator<Item = usize>) {
        let count = |node| self.history.lock().unwrap().by_node.get(&node).copied().unwrap_or(0);
        for (node, before) in nodes.into_iter().map(|node| (node, count(node))).collect::<Vec<_>>() {
            wait_until("writes to be answered", || count(node) >= before + 12);
        }
    }

    /// Stops the threads, once their last requests have been answered.
    fn stop(&mut self) {
        self.done.store(true, Relaxed);
        self.threads.drain(..).for_each(|thread| thread.join().unwrap());
    }

    /// Stops the threads, and returns how many writes got a 503.
    pub fn refusals(&mut self) -> usize {
        self.stop();
        self.history.lock().unwrap().refusals
    }

    /// Stops the threads, checks their history against the world, and returns how many owners they saw.
    #[track_caller]
    pub fn check(mut self, node: &Http) -> usize {
        self.stop();
        let history = self.history.lock().unwrap();
        let mut stored = BTreeMap::<String, usize>::new();
        for object in read_when_owned(node, "objects?tag=written&limit=100000")["objects"].as_array().unwrap() {
            *stored.entry(object["tags"][0].as_str().unwrap().into()).or_default() += 1;
        }
        stored.iter().for_each(|(tag, &count)| assert_eq!(count, BATCH, "{tag} is there in part, or twice"));
        history
            .acknowledged
            .iter()
            .for_each(|tag| assert!(stored.contains_key(tag), "{tag} was answered, and is lost"));
        assert_eq!(history.pending_keyed, 0);
        let tick_ranges: BTreeSet<_> = history.tick_ranges.values().collect();
        let overlap = tick_ranges.iter().zip(tick_ranges.iter().skip(1)).any(|(earlier, later)| later.0 <= earlier.1);
        assert!(
            !overlap && tick_ranges.len() == history.tick_ranges.len(),
            "two owners share a tick: {:?}",
            history.tick_ranges
        );
        tick_ranges.len()
    }
}

impl Drop for Traffic {
    fn drop(&mut self) {
        self.done.store(true, Relaxed);
    }
}

/// Returns a successful reply, or `None` for no reply or a 503 with `Retry-After`. Panics on any other refusal.
fn successful(reply: Option<Reply>) -> Option<Reply> {
    reply.filter(|reply| reply.status != 503 || reply.header("retry-after").is_none()).map(|reply| reply.expect(200))
}

/// Spawns a batch, and returns whether that was acknowledged. The objects have no ids, so only an idempotency key keeps
/// a batch from being applied twice.
fn write(history: &Mutex<History>, node: &Http, index: usize, tag: String) -> bool {
    let batch = json!(vec![json!({ "op": "spawn", "tags": [tag, "written"] }); BATCH]);
    let Ok(reply) = node.try_send("POST", "batch", batch.to_string()) else { return false };
    let (is_acknowledged, mut history) = (successful(Some(reply)).is_some(), history.lock().unwrap());
    if is_acknowledged {
        history.acknowledged.insert(tag);
        *history.by_node.entry(index).or_default() += 1;
    } else {
        history.refusals += 1;
    }
    is_acknowledged
}
