//! Writers and readers on every node, who keep a record of what was answered while something goes wrong.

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

use super::read_soon;

/// The objects in one write.
const BATCH: usize = 3;
const PAUSE: Duration = Duration::from_millis(40);

#[derive(Default)]
struct Record {
    /// The tags of the writes that were answered, and how many were through each node.
    answered: BTreeSet<String>,
    by_node: BTreeMap<usize, usize>,
    /// Writes with a key that are still unanswered.
    owed: usize,
    refusals: usize,
    /// The owners that answered a status, with the first and last of the ticks that each said.
    reigns: BTreeMap<String, (u64, u64)>,
}

pub struct Witnesses {
    record: Arc<Mutex<Record>>,
    done: Arc<AtomicBool>,
    threads: Vec<JoinHandle<()>>,
}

/// A running world that is never still.
pub fn lively_scene() -> Value {
    let ball = |n| json!({ "sprite": "ball", "x": 20 * n, "y": 9 * n, "vx": 200 + 99 * n, "edge": "bounce" });
    json!({ "width": 200, "height": 100, "objects": (0..5).map(ball).collect::<Vec<_>>() })
}

impl Witnesses {
    /// No node may own `main` twice while they watch.
    pub fn start(nodes: &[Server]) -> Self {
        nodes[0].put("", lively_scene()).expect(200);
        let mut witnesses = Self { record: Arc::default(), done: Arc::default(), threads: Vec::new() };
        let all: Vec<_> = nodes.iter().map(|node| Http::clone(node)).collect();
        for (index, node) in all.iter().enumerate() {
            let (plain, reader, all) = (node.clone(), node.clone(), all.clone());
            witnesses.repeat(move |record, turn| _ = write(record, &plain, index, format!("plain-{index}-{turn}")));
            // It sends a write again until there is an answer, to one node after another.
            witnesses.repeat(move |record, turn| {
                let tag = format!("keyed-{index}-{turn}");
                record.lock().unwrap().owed += 1;
                let mut nodes = all.iter().enumerate().cycle().skip(index);
                wait_until("a write with a key to be answered", || {
                    let (index, node) = nodes.next().unwrap();
                    write(record, &node.with_header("Idempotency-Key", &tag), index, tag.clone())
                });
                record.lock().unwrap().owed -= 1;
            });
            witnesses.repeat(move |record, _| {
                let Some(status) = answered(reader.try_send("GET", "", []).ok()).map(|reply| reply.json()) else {
                    return;
                };
                let (tick, reigns) = (status["tick"].as_u64().unwrap(), &mut record.lock().unwrap().reigns);
                let reign = reigns.entry(status["node"].as_str().unwrap().into()).or_insert((tick, tick));
                *reign = (reign.0.min(tick), reign.1.max(tick));
            });
        }
        witnesses.see_writes_through(0..nodes.len());
        witnesses
    }

    fn repeat(&mut self, act: impl Fn(&Mutex<Record>, usize) + Send + 'static) {
        let (record, done) = (Arc::clone(&self.record), Arc::clone(&self.done));
        self.threads.push(thread::spawn(move || {
            for turn in (0..).take_while(|_| !done.load(Relaxed)) {
                act(&record, turn);
                thread::sleep(PAUSE);
            }
        }));
    }

    /// Waits until some more writes have been answered through each of these nodes.
    #[track_caller]
    pub fn see_writes_through(&self, nodes: impl IntoIterator<Item = usize>) {
        let count = |node| self.record.lock().unwrap().by_node.get(&node).copied().unwrap_or(0);
        for (node, before) in nodes.into_iter().map(|node| (node, count(node))).collect::<Vec<_>>() {
            wait_until("writes to be answered", || count(node) >= before + 12);
        }
    }

    /// How many writes got a 503.
    pub fn refusals(&self) -> usize {
        self.record.lock().unwrap().refusals
    }

    /// Stops them, checks the record against the world, and says how many owners were seen.
    #[track_caller]
    pub fn check(mut self, node: &Http) -> usize {
        self.done.store(true, Relaxed);
        self.threads.drain(..).for_each(|thread| thread.join().unwrap());
        let record = self.record.lock().unwrap();
        let mut stored = BTreeMap::<String, usize>::new();
        for object in read_soon(node, "objects?tag=written&limit=100000")["objects"].as_array().unwrap() {
            *stored.entry(object["tags"][0].as_str().unwrap().into()).or_default() += 1;
        }
        stored.iter().for_each(|(tag, &count)| assert_eq!(count, BATCH, "{tag} is there in part, or twice"));
        record.answered.iter().for_each(|tag| assert!(stored.contains_key(tag), "{tag} was answered, and is lost"));
        assert_eq!(record.owed, 0);
        let reigns: BTreeSet<_> = record.reigns.values().collect();
        let overlap = reigns.iter().zip(reigns.iter().skip(1)).any(|(earlier, later)| later.0 <= earlier.1);
        assert!(!overlap && reigns.len() == record.reigns.len(), "two owners share a tick: {:?}", record.reigns);
        reigns.len()
    }
}

impl Drop for Witnesses {
    fn drop(&mut self) {
        self.done.store(true, Relaxed);
    }
}

/// The only refusal that may come is a 503 which says when to try again.
fn answered(reply: Option<Reply>) -> Option<Reply> {
    reply.filter(|reply| reply.status != 503 || reply.header("retry-after").is_none()).map(|reply| reply.expect(200))
}

/// The objects have no ids, so nothing but a key keeps a write from being applied twice.
fn write(record: &Mutex<Record>, node: &Http, index: usize, tag: String) -> bool {
    let batch = json!(vec![json!({ "op": "spawn", "tags": [tag, "written"] }); BATCH]);
    let Ok(reply) = node.try_send("POST", "batch", batch.to_string()) else { return false };
    let (is_answered, mut record) = (answered(Some(reply)).is_some(), record.lock().unwrap());
    if is_answered {
        record.answered.insert(tag);
        *record.by_node.entry(index).or_default() += 1;
    } else {
        record.refusals += 1;
    }
    is_answered
}
